/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * xenoprof: the findings of a sample.  Those are the owner's reads from a
 * guest's kernel, and the pages of code that its program was using.
 *
 * Nothing that is read here steers more than the address of the next read.
 */

#include <xen/nospec.h>
#include <xen/xenoprof_guest.h>

/* Linux maps nothing below the first.  Its programs lie below the second. */
#define LOWEST_CODE 0x10000ul
#define USER_END    (1ul << 48)
/* A word that points this near to the stack is taken to point into it. */
#define STACK_REACH (1ul << 20)

/* The most words that are looked at, and pages that are looked up for them. */
#define MAX_WORDS   1024
#define MAX_LOOKUPS 48

static bool make_read(struct xenoprof_walk *walk,
                      const struct xenoprof_read *read, uint64_t base,
                      uint64_t *words)
{
    uint64_t va = base + read->offset;

    if ( va < USER_END )
        return false;
    if ( read->flags & XENOPROF_READ_ADDRESS )
        return arch_xenoprof_translate(walk, va, words);

    /* The rest of the last word would be what another domain's sample left. */
    words[(read->size - 1) / XENOPROF_WORD] = 0;

    return xenoprof_read_guest(walk, va, words, read->size) == read->size;
}

void xenoprof_make_reads(const struct xenoprof_read_list *list, uint64_t root,
                         uint64_t cpu_base, struct xenoprof_findings *findings)
{
    struct xenoprof_walk walk = { .domain = current->domain, .root = root };
    uint64_t *words = (uint64_t *)(findings + 1), firsts[XENOPROF_MAX_READS];
    unsigned int i;

    BUILD_BUG_ON(XENOPROF_MAX_READS > 8 * sizeof(findings->failed));

    *findings = (struct xenoprof_findings){ .id = list->id };

    for ( i = 0; i < list->nr_reads; i++ )
    {
        const struct xenoprof_read *read = &list->reads[i];
        uint64_t *next = words + findings->nr_words;
        uint64_t base = read->base == XENOPROF_BASE_CPU
                            ? cpu_base
                            : array_access_nospec(firsts, read->base);

        if ( base && make_read(&walk, read, base, next) )
        {
            firsts[i] = *next;
            findings->nr_words += DIV_ROUND_UP(read->size, XENOPROF_WORD);
        }
        else
        {
            firsts[i] = 0;
            findings->failed |= 1u << i;
        }
    }

    xenoprof_walk_end(&walk);
}

/* A search for pages of code. */
struct search {
    struct xenoprof_walk walk;
    struct xenoprof_pages_seen *seen;
    struct xenoprof_findings *findings;
    struct xenoprof_code_page *pages;
};

static uint32_t *slot_of(struct xenoprof_pages_seen *seen, uint64_t va)
{
    uint64_t hash = ((va >> PAGE_SHIFT) * 0x9e3779b97f4a7c15ul) >> 32;

    return &seen->numbers[hash % ARRAY_SIZE(seen->numbers)];
}

static void look_up(struct search *search, uint64_t va)
{
    struct xenoprof_walk *walk = &search->walk;
    struct xenoprof_code_page page = { .address = va & PAGE_MASK };
    uint64_t address;

    *slot_of(search->seen, va) = va >> PAGE_SHIFT;
    if ( !arch_xenoprof_translate(walk, va, &address) || !walk->is_code ||
         !xenoprof_read_guest(walk, page.address + XENOPROF_CODE_WORD_AT,
                              &page.word, XENOPROF_WORD) )
        return;

    /* The walk still holds the frame, and has seen that it is the guest's. */
    page.frame = arch_xenoprof_own_frame(walk->domain, address >> PAGE_SHIFT);

    search->pages[search->findings->nr_pages++] = page;
}

static bool may_be_code(uint64_t word)
{
    return word - LOWEST_CODE < USER_END - LOWEST_CODE;
}

/* Linux leaves a gap of up to 8 KiB near the top of a program's stack. */
static const uint64_t *skip_zeros(const uint64_t *word, const uint64_t *end)
{
    while ( end - word > 8 && !(word[0] | word[1] | word[2] | word[3] |
                                word[4] | word[5] | word[6] | word[7]) )
        word += 8;

    return word;
}

/* Xen does not unwind, so every word of a program's stack may be a caller. */
static void search_stacks(struct search *search,
                          const struct xenoprof_guest_state *state,
                          unsigned int saved_words)
{
    const struct xenoprof_window *window = (const void *)(state + 1);
    unsigned int i, words_left = MAX_WORDS, lookups_left = MAX_LOOKUPS;

    for ( i = 0; i < state->nr_windows; i++ )
    {
        const uint64_t *word = (const uint64_t *)(window + 1);
        const uint64_t *next = word + window->size / XENOPROF_WORD, *end;
        uint64_t near = window->address - STACK_REACH;

        if ( window->address >= USER_END && next - word > saved_words )
            word = next - saved_words;
        end = word + min_t(unsigned int, next - word, words_left);
        words_left -= end - word;

        for ( ; word < end; word++ )
        {
            if ( !*word )
                word = skip_zeros(word, end);
            if ( !may_be_code(*word) || *word - near < 2 * STACK_REACH ||
                 *slot_of(search->seen, *word) ==
                     (uint32_t)(*word >> PAGE_SHIFT) )
                continue;
            if ( !lookups_left-- ||
                 search->findings->nr_pages == XENOPROF_MAX_CODE_PAGES )
                return;
            look_up(search, *word);
        }

        window = (const void *)next;
    }
}

/* While one task runs on, its first findings stay the same, as do its pages. */
static void note_findings(struct xenoprof_pages_seen *seen, uint64_t root,
                          const struct xenoprof_findings *findings)
{
    const uint64_t *words = (const uint64_t *)(findings + 1);
    uint64_t digest = root + current->domain->domain_id;
    unsigned int i;

    for ( i = 0; i < findings->nr_words && i < XENOPROF_MAX_READS; i++ )
        digest = (digest << 7) + (digest >> 57) + words[i];

    if ( digest != seen->digest )
        *seen = (struct xenoprof_pages_seen){ .digest = digest };
}

unsigned int xenoprof_find_code(const struct xenoprof_capture *cap,
                                const struct xenoprof_guest_state *state,
                                unsigned int saved_words,
                                struct xenoprof_pages_seen *seen,
                                struct xenoprof_findings *findings)
{
    uint64_t pc = state ? state->pc : cap->pc;
    struct search search = {
        .walk = { .domain = current->domain, .root = cap->root, .user = true },
        .seen = seen,
        .findings = findings,
        .pages = (void *)((uint64_t *)(findings + 1) + findings->nr_words),
    };

    if ( state )
        note_findings(seen, cap->root, findings);
    if ( may_be_code(pc) )
        look_up(&search, pc);
    if ( state )
        search_stacks(&search, state, saved_words);

    xenoprof_walk_end(&search.walk);

    return sizeof(*findings) + findings->nr_words * XENOPROF_WORD +
           findings->nr_pages * sizeof(struct xenoprof_code_page);
}
