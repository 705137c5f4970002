// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The probe: two BPF programs for the kernel of a KVM host. One does at a guest's sample what the extension does in
 * Xen. The other lists a process's vCPUs and memory. Neither writes to anything of KVM's or of a guest's.
 */
#include "source/kvm/bpf/vcpu.h"

#include "source/kvm/bpf/sample.h"

enum { ANON_INODE_FS_MAGIC = 0x09041934, SLOT_BUCKETS = 128, SLOTS_IN_BUCKET = 8 };
enum { DROP_SAMPLE = 0, KEEP_SAMPLE = 1 };

char probe_licence[] SEC("license") = "GPL";

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, XP_KVM_MAX_MACHINES);
	__type(key, uint32_t);
	__type(value, struct xp_kvm_orders);
} machines SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, XP_KVM_MAX_VCPUS);
	__type(key, struct xp_kvm_vcpu_key);
	__type(value, uint64_t);
} per_cpu_bases SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, uint32_t);
	__type(value, struct work);
} works SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
	__type(key, uint32_t);
	__type(value, uint32_t);
} rings SEC(".maps");

int take_sample(void *context);
int list_machine(const struct bpf_iter__task_file *context);

/*
 * A guest's sample goes to a ring of ours, which adds its PC and counts any loss. The host's goes its usual way.
 * Linux runs one such program at a time on a CPU, even for an NMI.
 */
SEC("perf_event")
int take_sample(void *context)
{
	const struct kvm_vcpu *vcpu = running_vcpu();
	const uint32_t first = 0;

	if (!vcpu || !BPF_CORE_READ(vcpu, arch.handling_intr_from_guest))
		return KEEP_SAMPLE;

	struct work *work = bpf_map_lookup_elem(&works, &first);

	if (!work)
		return KEEP_SAMPLE;
	read_vcpu(vcpu, &work->record.state, &work->place);

	const struct xp_kvm_vcpu_key key = {.pid = bpf_get_current_pid_tgid() >> 32, .id = work->record.state.id};
	const uint64_t *base = work->place.per_cpu_base ? NULL : bpf_map_lookup_elem(&per_cpu_bases, &key);

	if (base)
		work->place.per_cpu_base = *base;
	fill_record(work, bpf_map_lookup_elem(&machines, &key.pid));
	work->record.event = (uint16_t)bpf_get_attach_cookie(context);

	uint64_t size = work->size;

	barrier_var(size);
	if (size > DATA_ROOM)
		return KEEP_SAMPLE;
	bpf_perf_event_output(context, &rings, BPF_F_CURRENT_CPU, &work->start,
			      sizeof(work->start) + sizeof(work->record) + size);
	return DROP_SAMPLE;
}

/* Anyone can give a file such a name, but not one of this file system. */
static bool is_vcpu_file(const struct file *file)
{
	const uint64_t wanted = 0x757063762d6d766b; /* "kvm-vcpu" */
	const struct dentry *dentry = BPF_CORE_READ(file, f_path.dentry);
	struct {
		uint64_t start;
		char next;
	} name = {0};

	if (BPF_CORE_READ(dentry, d_sb, s_magic) != ANON_INODE_FS_MAGIC)
		return false;
	bpf_probe_read_kernel_str(&name, sizeof(name), BPF_CORE_READ(dentry, d_name.name));
	return name.start == wanted && name.next == ':';
}

/* A walk through the hash table of a machine's slots. */
struct slot_walk {
	struct seq_file *out;
	const char *buckets;
	uint64_t link_offset;
};

static long list_bucket(uint64_t bucket, const struct slot_walk *walk)
{
	const struct hlist_head *head = (const void *)(walk->buckets + bucket * sizeof(void *));
	const struct hlist_node *link = BPF_CORE_READ(head, first);
	struct xp_kvm_item item;

	__builtin_memset(&item, 0, sizeof(item));
	item.kind = XP_KVM_ITEM_SLOT;
	for (int i = 0; link && i < SLOTS_IN_BUCKET; i++, link = BPF_CORE_READ(link, next)) {
		const struct kvm_memory_slot *slot = (const void *)((const char *)link - walk->link_offset);

		item.slot.start = BPF_CORE_READ(slot, base_gfn) * PAGE;
		item.slot.size = BPF_CORE_READ(slot, npages) * PAGE;
		item.slot.host_address = BPF_CORE_READ(slot, userspace_addr);
		bpf_seq_write(walk->out, &item, sizeof(item));
	}
	return 0;
}

/* KVM has two sets of slots, of which one is in use. Each slot has a link for each set. */
static void list_slots(struct seq_file *out, const struct kvm *kvm)
{
	const struct kvm_memslots *slots = BPF_CORE_READ(kvm, memslots[0]);
	struct slot_walk walk = {
		.out = out,
		.buckets = (const char *)slots + bpf_core_field_offset(struct kvm_memslots, id_hash),
		.link_offset = bpf_core_field_offset(struct kvm_memory_slot, id_node) +
			       (uint64_t)BPF_CORE_READ(slots, node_idx) * bpf_core_type_size(struct hlist_node),
	};

	bpf_loop(SLOT_BUCKETS, list_bucket, &walk, 0);
}

/* It is called for each open file of one process. A child of fork() has the files, but not the machine. */
SEC("iter/task_file")
int list_machine(const struct bpf_iter__task_file *context)
{
	const struct task_struct *task = context->task;
	const struct file *file = context->file;
	struct xp_kvm_item item;
	struct place place;

	if (!task || !file || !is_vcpu_file(file))
		return 0;

	const struct kvm_vcpu *vcpu = BPF_CORE_READ(file, private_data);
	const struct kvm *kvm = BPF_CORE_READ(vcpu, kvm);

	if (BPF_CORE_READ(kvm, mm) != BPF_CORE_READ(task, mm))
		return 0;
	item.kind = XP_KVM_ITEM_VCPU;
	item.tid = (uint32_t)BPF_CORE_READ(vcpu, pid, numbers[0].nr);
	item.machine = (uint64_t)kvm;
	read_vcpu(vcpu, &item.state, &place);
	bpf_seq_write(context->meta->seq, &item, sizeof(item));
	if (!BPF_CORE_READ(vcpu, vcpu_idx))
		list_slots(context->meta->seq, kvm);
	return 0;
}
