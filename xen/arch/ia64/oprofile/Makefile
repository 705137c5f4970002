obj-y += frame.o
obj-y += perfmon.o
obj-y += pmu.o
obj-y += pmu_models.o
obj-y += registers.o
