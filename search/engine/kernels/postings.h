/* Reads the query's postings in the order of what they add to Text_Sim, in all segments at once.
 *
 * Sums are kept in 16 bits, since the time goes into fetching them from memory. A Text_Sim of 1 is
 * STEPS, and each term rounds up by one, which limits the terms of a query. */

enum { STEPS = 1 << 15, MOST_TERMS = 24000, FULL_IMPACT = 65535, STRETCH = 16, AHEAD = 6 };

static void open_lists(Search *s, Pairing *p) {
    const Segment *g = p->segment;
    RESERVE(s, s->lists, p->match_count);
    for (size_t i = 1; i <= p->match_count; i++) PREFETCH(g->posting_starts + p->matches[i].column);
    for (const Match *match = p->matches + 1; match <= p->matches + p->match_count; match++) {
        const size_t first = g->posting_starts[match->column];
        const size_t end = g->posting_starts[match->column + 1];
        if (first > end || end > g->postings) fail(s, DAMAGED);
        if (first == end) continue;
        /* The head is not read yet, so it is taken to be the most that it can be. */
        s->lists.items[s->lists.count++] =
            (PostingList){g->posting_rows + first, g->posting_impacts + first, p, end - first,
                          match->weight, match->weight};
    }
}

/* Reads one stretch, and then those that begin with a posting that adds at least `level`. */
static void read_list(Search *s, PostingList *list, double level) {
    const uint32_t *rows = list->rows;
    const uint16_t *impacts = list->impacts;
    const uint64_t factor = (uint64_t)(list->weight * (STEPS * 4294967296.0 / FULL_IMPACT)) + 1;
    const uint32_t least = (uint32_t)LESSER(level / list->weight * FULL_IMPACT, FULL_IMPACT);
    const size_t size = list->pairing->segment->rows, left = list->left;
    uint16_t *sums = list->pairing->sums;
    size_t at = 0;
    do {
        PREFETCH(rows + at + 16 * STRETCH);
        PREFETCH(impacts + at + 16 * STRETCH);
        for (const size_t end = LESSER(at + STRETCH, left); at < end; at++) {
            if (rows[at] >= size) fail(s, DAMAGED);
            sums[rows[at]] += (uint16_t)((impacts[at] * factor >> 32) + 1);
        }
    } while (at < left && impacts[at] >= least);
    s->read += (double)at;
    list->rows += at, list->impacts += at, list->left -= at;
    list->head = list->left ? list->weight * impacts[at] / FULL_IMPACT : 0;
}

static double unread_postings(const Search *s) {
    size_t left = 0;
    for (size_t i = 0; i < s->lists.count; i++) left += s->lists.items[i].left;
    return (double)left;
}

/* Goes on until about `budget` postings are read in all. Lists that end are dropped. */
static void read_postings(Search *s, double budget) {
    PostingList *lists = s->lists.items;
    const int takes_all = s->read + unread_postings(s) <= 1.5 * budget;
    s->spare.count = 0;
    RESERVE(s, s->spare, s->lists.count + AHEAD);
    while (s->lists.count && (takes_all || s->read < budget)) {
        uint64_t *due = s->spare.items;
        size_t count = 0, kept = 0;
        /* The postings above a level grow a little more slowly than the level falls. */
        s->level = takes_all ? 0 : s->level * GREATER(LESSER(s->read / budget, 0.7), 0.25);
        for (size_t i = 0; i < s->lists.count; i++) {
            due[count] = i;
            count += lists[i].head >= s->level;
        }
        for (size_t i = 0; i < count; i++) {
            if (i + AHEAD < count) {
                prefetch_bytes(lists[due[i + AHEAD]].rows, 2 * LINE);
                prefetch_bytes(lists[due[i + AHEAD]].impacts, 2 * LINE);
            }
            read_list(s, lists + due[i], s->level);
        }
        for (size_t i = 0; i < s->lists.count; i++) {
            lists[kept] = lists[i];
            kept += lists[i].left > 0;
        }
        s->lists.count = kept;
    }
}

/* The most Text_Sim still unread in any segment, for a page with no weight above the query's. */
static double unread_of_twin(const Search *s) {
    double most = 0, sum = 0;
    for (size_t i = 0; i < s->lists.count; i++) {
        const PostingList *list = s->lists.items + i;
        if (i && list->pairing != list[-1].pairing) sum = 0;
        sum += LESSER(list->head, list->weight * list->weight);
        most = GREATER(most, sum);
    }
    return most;
}
