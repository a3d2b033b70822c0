/* Text_Sim, exactly. */

enum { TERMS_AT_ONCE = 256 };
#define ABSENT UINT32_MAX

/* Where each wanted term lies among the known ones. They are hashes, so they lie evenly, and a few
 * steps of interpolation come close. All terms take each step together, so their reads overlap. */
static void locate(const uint64_t *known, size_t size, const uint64_t *wanted, size_t count,
                   uint32_t *places) {
    const double density = (double)size / 9223372036854775808.0;
    const int64_t last = (int64_t)size - 1;
    for (size_t i = 0; i < count; i++)
        places[i] = size ? (uint32_t)LESSER((int64_t)((int64_t)(wanted[i] >> 1) * density), last)
                         : ABSENT;
    if (!size) return;
    for (int step = 0; step < 3; step++)
        for (size_t i = 0; i < count; i++) {
            const int64_t gap = (int64_t)(wanted[i] >> 1) - (int64_t)(known[places[i]] >> 1);
            const double guess = places[i] + (double)gap * density + 0.5;
            const int64_t place = LESSER((int64_t)guess, last);
            places[i] = (uint32_t)GREATER(place, 0);
        }
    for (size_t i = 0; i < count; i++) {
        const uint64_t term = wanted[i];
        size_t low = places[i], high = low;
        for (size_t step = 1; low && known[low] > term; step *= 2)
            high = low, low -= LESSER(step, low);
        for (size_t step = 1; high < size - 1 && known[high] < term; step *= 2)
            low = high + 1, high = LESSER(high + step, size - 1);
        while (low < high) {
            const size_t middle = (low + high) / 2;
            if (known[middle] < term) low = middle + 1;
            else high = middle;
        }
        places[i] = known[low] == term ? (uint32_t)low : ABSENT;
    }
}

static void add_holders(const Table *table, const uint32_t *places, size_t count, int64_t *sums) {
    for (size_t i = 0; i < count; i++)
        if (places[i] != ABSENT) sums[i] += table->pages[places[i]];
}

INLINE float midf_of(const Index *index, int64_t holders) {
    return (float)(1 + log(index->pages / (double)GREATER(holders, 1)));
}

static void fill_midf(const Index *index, const Segment *g, const uint32_t *columns, size_t count) {
    uint64_t terms[TERMS_AT_ONCE];
    uint32_t places[TERMS_AT_ONCE];
    int64_t holders[TERMS_AT_ONCE] = {0};
    for (size_t i = 0; index->table_count > 1 && i < count; i++) terms[i] = g->terms[columns[i]];
    for (const Table *table = index->tables; table < index->tables + index->table_count; table++) {
        const int is_own = table->terms == g->terms;
        for (size_t i = 0; !is_own && index->table_count == 1 && i < count; i++)
            terms[i] = g->terms[columns[i]];
        if (!is_own) locate(table->terms, table->size, terms, count, places);
        add_holders(table, is_own ? columns : places, count, holders);
    }
    for (size_t i = 0; i < count; i++) g->midf[columns[i]] = midf_of(index, holders[i]);
}

/* Works out the MIDF of those columns that lack it. */
static void fill_midf_of(Search *s, const Segment *g, const uint32_t *columns, size_t size) {
    for (size_t first = 0; first < size; first += TERMS_AT_ONCE) {
        const size_t stop = LESSER(first + TERMS_AT_ONCE, size);
        uint32_t fresh[TERMS_AT_ONCE];
        size_t count = 0;
        for (size_t at = first; at < stop; at++) {
            if (columns[at] >= g->vocabulary) fail(s, DAMAGED);
            PREFETCH(g->midf + columns[at]);
        }
        for (size_t at = first; at < stop; at++) {
            fresh[count] = columns[at];
            count += g->midf[columns[at]] == 0;
        }
        if (count) fill_midf(s->index, g, fresh, count);
    }
}

static float text_length(Search *s, const Segment *g, size_t row) {
    if (g->lengths[row]) return g->lengths[row];
    const size_t first = g->starts[row], end = g->starts[row + 1];
    double sum = 0;
    fill_midf_of(s, g, g->columns + first, end - first);
    for (size_t at = first; at < end; at++) {
        const double weight = (double)g->mtf[at] * g->midf[g->columns[at]];
        sum += weight * weight;
    }
    return g->lengths[row] = (float)GREATER(sqrt(sum), 1e-30);
}

static float text_sim(Search *s, const Pairing *p, size_t row) {
    const Segment *g = p->segment;
    const uint32_t *columns = g->columns, *slots = p->slots;
    const size_t end = g->starts[row + 1], mask = s->slot_mask;
    double sum = 0;
    if (g->starts[row] > end || end > g->entries) fail(s, DAMAGED);
    for (size_t first = g->starts[row]; first < end; first += TERMS_AT_ONCE) {
        const size_t size = LESSER(TERMS_AT_ONCE, end - first);
        uint32_t likely[TERMS_AT_ONCE];
        size_t count = 0;
        for (uint32_t at = 0; at < size; at++) {
            likely[count] = at;
            count += slots[columns[first + at] & mask] != 0;
        }
        for (size_t i = 0; i < count; i++) {
            const uint32_t column = columns[first + likely[i]];
            const Match *match = p->matches + slots[column & mask];
            while (match->next && match->column != column) match = p->matches + match->next;
            /* Match 0 has the factor 0, which spares a branch that no processor can predict. */
            match = p->matches + (match - p->matches) * (match->column == column);
            sum += (double)g->mtf[first + likely[i]] * match->factor;
        }
    }
    return sum > 0 ? (float)LESSER(sum / text_length(s, g, row), 1) : 0;
}

INLINE void prefetch_text(const Segment *g, size_t row) {
    const size_t first = g->starts[row], size = LESSER(4 * (g->starts[row + 1] - first), 16 * LINE);
    if (first > g->entries) return;
    prefetch_bytes(g->columns + first, size);
    prefetch_bytes(g->mtf + first, size);
    PREFETCH(g->lengths + row);
}

static void pair(Search *s, Pairing *p, const uint32_t *places, const Match *terms, size_t count) {
    p->slots = zeros(s, s->slot_mask + 1, sizeof *p->slots);
    p->matches = zeros(s, count + 1, sizeof *p->matches);
    for (size_t i = 0; i < count; i++) {
        if (places[i] == ABSENT) continue;
        uint32_t *slot = p->slots + (places[i] & s->slot_mask);
        p->matches[++p->match_count] = (Match){places[i], *slot, terms[i].weight, terms[i].factor};
        *slot = (uint32_t)p->match_count;
    }
}

/* The MIDF of each of the query's terms. Those of an indexed page are mostly known already. */
static void find_midf(Search *s) {
    const Query *q = &s->query;
    uint32_t *places = allocate(s, q->size, sizeof *places);
    int64_t *holders = zeros(s, q->size, sizeof *holders);
    if (q->home) fill_midf_of(s, q->home, q->columns, q->size);
    for (size_t t = 0; !q->home && t < s->index->table_count; t++) {
        locate(s->index->tables[t].terms, s->index->tables[t].size, q->terms, q->size, places);
        add_holders(s->index->tables + t, places, q->size, holders);
    }
    for (size_t i = 0; i < q->size; i++)
        s->weighed[i].factor = q->home ? q->home->midf[q->columns[i]] : midf_of(s->index, holders[i]);
}

static void weigh_terms(Search *s) {
    const Query *q = &s->query;
    Match *weighed = s->weighed = allocate(s, q->size, sizeof *weighed);
    double squares = 0;
    find_midf(s);
    for (size_t i = 0; i < q->size; i++) {
        const double weight = (double)q->mtf[i] * weighed[i].factor;
        squares += weight * weight;
    }
    const double length = GREATER(sqrt(squares), 1e-30);
    for (size_t i = 0; i < q->size; i++) {
        const double weight = (double)q->mtf[i] * weighed[i].factor / length;
        weighed[i].factor = (float)(weight * weighed[i].factor);
        weighed[i].weight = (float)weight;
    }
}

/* Finds the query's terms in every segment. */
static void pair_all(Search *s) {
    const Query *q = &s->query;
    uint32_t *places = allocate(s, q->size, sizeof *places);
    s->slot_mask = power_of_two(LESSER(8 * q->size, 1 << 16)) - 1;
    for (Pairing *p = s->pairings; p < s->pairings + s->index->segment_count; p++) {
        const Segment *g = p->segment;
        if (!p->admitted) continue;
        if (g != q->home) locate(g->terms, g->vocabulary, q->terms, q->size, places);
        pair(s, p, g == q->home ? q->columns : places, s->weighed, q->size);
    }
}
