/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * xenoprof on Arm: a guest's own page tables, with pages of any size and
 * addresses of up to 48 bits.
 *
 * The AT instruction would need no walk, but it may set access flags, and does
 * not tell a page of code.  Levels count up from the last, which is 1.  A
 * walk's root serves the upper half of the addresses, and TTBR0 the lower.
 */

#include "guest.h"

#define UPPER_HALF (1ul << 55)

/* In TCR_EL1.  The upper half has the same fields, so many bits higher. */
#define TCR_UPPER_SHIFT   16
#define TCR_UNUSED_BITS   0x3ful
#define TCR_NO_WALK       (1ul << 7)
#define TCR_INNER_CACHE   (3ul << 8)
#define TCR_OUTER_CACHE   (3ul << 10)
#define TCR_GRANULE_SHIFT 14
#define TCR_LPA2          (1ul << 59) /* entries of another format */

#define LEAST_ADDRESS_BITS 25
#define MOST_ADDRESS_BITS  48

#define ENTRY_VALID        (1ul << 0)
#define ENTRY_NO_BLOCK     (1ul << 1) /* a table, or at level 1 a page */
#define ENTRY_TYPE_SHIFT   2
#define ENTRY_USER         (1ul << 6)
#define ENTRY_ADDRESS      0x0000fffffffff000ul
#define ENTRY_NO_USER_CODE (1ul << 54)
#define TABLE_NO_USER      (1ul << 61)
#define ENTRY_SIZE_BITS    3

/* In both halves of a type in MAIR_EL1: write-back. */
#define TYPE_WRITE_BACK 0xcc
#define TYPE_TAGGED     0xf0 /* which is write-back too */

/* The shape of one half's tables. */
struct half {
    unsigned int address_bits, page_bits, top_level;
};

static unsigned int page_bits_of(uint64_t tcr, bool upper)
{
    static const uint8_t sizes[2][4] = { { 12, 16, 14, 0 }, { 0, 14, 12, 16 } };
    unsigned int shift = TCR_GRANULE_SHIFT + (upper ? TCR_UPPER_SHIFT : 0);

    return sizes[upper][(tcr >> shift) & 3];
}

static unsigned int address_bits_of(uint64_t tcr, bool upper)
{
    return 64 - ((tcr >> (upper ? TCR_UPPER_SHIFT : 0)) & TCR_UNUSED_BITS);
}

static bool describe_half(bool upper, struct half *half)
{
    uint64_t tcr = READ_SYSREG(TCR_EL1);
    uint64_t fields = tcr >> (upper ? TCR_UPPER_SHIFT : 0);

    half->address_bits = address_bits_of(tcr, upper);
    half->page_bits = page_bits_of(tcr, upper);
    if ( (tcr & TCR_LPA2) || (fields & TCR_NO_WALK) || !half->page_bits ||
         half->address_bits < LEAST_ADDRESS_BITS ||
         half->address_bits > MOST_ADDRESS_BITS )
        return false;

    half->top_level = DIV_ROUND_UP(half->address_bits - half->page_bits,
                                   half->page_bits - ENTRY_SIZE_BITS);

    return (fields & TCR_INNER_CACHE) && (fields & TCR_OUTER_CACHE);
}

/* Of the addresses that one entry of that level maps. */
static unsigned int shift_of(const struct half *half, unsigned int level)
{
    return half->page_bits + (half->page_bits - ENTRY_SIZE_BITS) * (level - 1);
}

/* The same for all addresses under one entry of that level, and never 0. */
static uint64_t tag_of(const struct half *half, uint64_t va, unsigned int level)
{
    return (va >> shift_of(half, level)) + 1;
}

/*
 * Our mapping is cached.  Of memory that the guest maps otherwise, a read would
 * leave a line in the cache that goes stale, and that the guest may meet later.
 */
static bool is_write_back(uint64_t entry)
{
    unsigned int index = (entry >> ENTRY_TYPE_SHIFT) & 7;
    uint8_t type = READ_SYSREG64(MAIR_EL1) >> (8 * index);

    return (type & TYPE_WRITE_BACK) == TYPE_WRITE_BACK || type == TYPE_TAGGED;
}

static bool take_leaf(struct xenoprof_walk *walk, const struct half *half,
                      uint64_t va, unsigned int level, uint64_t entry)
{
    uint64_t within = (1ul << shift_of(half, level)) - 1;
    unsigned int largest = half->page_bits == PAGE_SHIFT ? 3 : 2;

    if ( level > largest || (level == 1 && !(entry & ENTRY_NO_BLOCK)) ||
         (walk->user && !(entry & ENTRY_USER)) || !is_write_back(entry) )
        return false;

    walk->tag = (va >> PAGE_SHIFT) + 1;
    walk->address =
        (entry & ENTRY_ADDRESS & ~within) | (va & within & PAGE_MASK);
    walk->is_code = !(entry & ENTRY_NO_USER_CODE);

    return true;
}

static bool walk_tables(struct xenoprof_walk *walk, uint64_t va)
{
    bool upper = va & UPPER_HALF;
    unsigned int level = 1;
    uint64_t table = upper ? walk->root : program_root(), offset, entry;
    struct half half;

    if ( !describe_half(upper, &half) ||
         ((upper ? ~va : va) >> half.address_bits) )
        return false;
    offset = va & ((1ul << half.address_bits) - 1);

    /* Most of a sample's addresses share their upper tables with the last. */
    while ( level < half.top_level &&
            walk->tables[level - 1].tag != tag_of(&half, va, level + 1) )
        level++;
    if ( level < half.top_level )
        table = walk->tables[level - 1].address;

    for ( ;; level-- )
    {
        uint64_t index = (offset >> shift_of(&half, level)) &
                         ((1ul << (half.page_bits - ENTRY_SIZE_BITS)) - 1);

        /* The guest chooses TTBR's low bits.  A read must stay in a frame. */
        if ( (table % sizeof(entry)) ||
             !xenoprof_read_entry(walk, table + index * sizeof(entry),
                                  &entry) ||
             !(entry & ENTRY_VALID) )
            return false;
        if ( level == 1 || !(entry & ENTRY_NO_BLOCK) )
            return take_leaf(walk, &half, va, level, entry);
        if ( walk->user && (entry & TABLE_NO_USER) )
            return false;

        table = entry & ENTRY_ADDRESS;
        walk->tables[level - 2].address = table;
        walk->tables[level - 2].tag = tag_of(&half, va, level);
    }
}

bool arch_xenoprof_translate(struct xenoprof_walk *walk, uint64_t va,
                             uint64_t *address)
{
    if ( walk->tag != (va >> PAGE_SHIFT) + 1 && !walk_tables(walk, va) )
        return false;

    *address = walk->address | (va & ~PAGE_MASK);

    return true;
}

bool arch_xenoprof_is_plain_ram(p2m_type_t type)
{
    return type == p2m_ram_rw;
}

uint64_t arch_xenoprof_own_frame(const struct domain *d, uint64_t frame)
{
    return frame;
}

bool xenoprof_can_walk(void)
{
    return is_64bit_domain(current->domain) &&
           has_cached_memory(READ_SYSREG(SCTLR_EL1));
}

uint64_t xenoprof_kernel_granule(void)
{
    return 1ul << page_bits_of(READ_SYSREG(TCR_EL1), true);
}

/* The signature lies in the bits that no address uses, but for bit 55. */
uint64_t xenoprof_strip_signature(uint64_t address)
{
    bool upper = address & UPPER_HALF;
    unsigned int bits = address_bits_of(READ_SYSREG(TCR_EL1), upper);
    uint64_t unused = bits < 64 ? ~0ul << bits : 0;

    return upper ? address | unused : address & ~unused;
}
