/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * xenoprof: copying parts of a guest's stacks.
 *
 * Xen does not unwind: the recorder does, with tables that Xen lacks.  What is
 * read here only steers the next copy, so a guest that is not Linux, or that
 * lies, gets no more than a bounded copy of its own memory.
 */

#include <xen/xenoprof_guest.h>

/* The top of a user stack is copied whole; beyond it, only linked frames. */
#define USER_WINDOW 2048
/* A deep copy takes all the room, but for that of so many linked frames. */
#define LINKS_ROOM  (48 * (sizeof(struct xenoprof_window) + 2 * XENOPROF_WORD))

const struct xenoprof_window *
xenoprof_copy_window(struct xenoprof_copier *copier, uint64_t address,
                     unsigned int most)
{
    struct xenoprof_window *window = (void *)copier->next;

    if ( copier->room <= sizeof(*window) || (address % XENOPROF_WORD) )
        return NULL;

    most = min_t(unsigned int, most, copier->room - sizeof(*window));
    *window = (struct xenoprof_window){ .address = address };
    window->size =
        xenoprof_read_guest(&copier->walk, address, window + 1, most);
    if ( !window->size )
        return NULL;

    copier->next += sizeof(*window) + window->size;
    copier->room -= sizeof(*window) + window->size;
    copier->state->nr_windows++;

    return window;
}

/*
 * A 32-bit stack is aligned only to its own words.  Code that realigns its
 * stack may keep the old pointer in the word below.
 */
static uint64_t deep_start(uint64_t sp)
{
    uint64_t start = sp & ~(XENOPROF_WORD - 1);

    return start & ~PAGE_MASK ? start - XENOPROF_WORD : start;
}

void xenoprof_copy_user_stack(struct xenoprof_copier *copier, uint64_t sp,
                              uint64_t fp, unsigned int depth)
{
    struct xenoprof_walk *walk = &copier->walk;
    unsigned int most = USER_WINDOW;
    const struct xenoprof_window *top;

    /* What it remembers of the kernel's tables was not checked for this. */
    xenoprof_walk_end(walk);
    *walk = (struct xenoprof_walk){ .domain = walk->domain,
                                    .root = walk->root,
                                    .user = true };

    if ( copier->deep && copier->room > USER_WINDOW + LINKS_ROOM )
        most = copier->room - LINKS_ROOM;
    top =
        xenoprof_copy_window(copier, copier->deep ? deep_start(sp) : sp, most);

    /* Each frame lies above the last, so a circle ends the walk. */
    while ( top && depth-- && fp >= sp && !(fp % XENOPROF_WORD) )
    {
        const struct xenoprof_window *frame =
            xenoprof_covers(top, fp, 2 * XENOPROF_WORD)
                ? top
                : xenoprof_copy_window(copier, fp, 2 * XENOPROF_WORD);

        if ( !xenoprof_covers(frame, fp, 2 * XENOPROF_WORD) )
            break;
        sp = fp + 2 * XENOPROF_WORD;
        fp = xenoprof_word_at(frame, fp);
    }
}
