obj-y += frame.o
obj-y += frame_pointer.o
obj-y += guest_memory.o
obj-y += guest_stack.o
obj-y += pmu.o
obj-y += pmu_amd.o
obj-y += pmu_intel.o
obj-y += pmu_probe.o
