/* The search. The candidates from FAISS are scored first, and set the threshold. Every other page
 * has an upper bound, from the postings read so far and from the code of its look. Those are scored
 * in the order of their bounds, until none reaches the threshold. The bounds are estimates, so only
 * measured recall backs them; docs/measurements.md has it. */

enum { BLOCK = 64, CHUNK = 1024, SAMPLE = 512, CODES_AHEAD = 16 };
#define DEEPER 2.0     /* each further reading multiplies the postings read by this */

#define EACH_PAIRING(p, s) \
    for (Pairing *p = (s)->pairings; p < (s)->pairings + (s)->index->segment_count; p++)
#define EACH_INDEXED(p, s) EACH_PAIRING(p, s) if (p->is_indexed)

INLINE size_t blocks_of(const Pairing *p) { return (p->segment->rows + BLOCK - 1) / BLOCK; }

/* Without an index. The text goes first, since it is the factor that sets pages far apart. */
static void score_row(Search *s, Pairing *p, size_t row, size_t next) {
    const double threshold = threshold_for(s, p->segment, row) / multiplier_key(s, p, row);
    float text = 1, vis = 1;
    if (threshold > 1) return;
    s->scored++;
    if (s->text_power) {
        if (next != row + 1) prefetch_text(p->segment, next);
        if ((text = text_sim(s, p, row)) < threshold) return;
    }
    if (s->vis_power) vis = vis_sim(s, look_of(s, p, row), look_of(s, p, s->text_power ? row : next));
    offer(s, p, row, text, vis);
}

static void scan(Search *s, Pairing *p) {
    const uint8_t *first = p->admitted, *end = first + p->segment->rows;
    for (const uint8_t *at = memchr(first, 1, (size_t)(end - first)), *next; at; at = next) {
        next = memchr(at + 1, 1, (size_t)(end - at - 1));
        score_row(s, p, (size_t)(at - first), (size_t)((next ? next : at) - first));
    }
    settle_best(s);
}

/* Judges by the best pages so far what the unread postings add, and how far MIDF has drifted. */
static double shown_growth(const Search *s) {
    double growth = 1;
    for (const Candidate *c = s->known.items; c < s->known.items + s->known.count; c++) {
        const double shown = (c->pairing->sums[c->row] + 1.0) / STEPS + s->blind;
        if (c->key >= TELLING * s->threshold) growth = GREATER(growth, c->text / shown);
    }
    return growth;
}

/* The best pages may be those at the heads of the lists, which are read whole and so show no
 * growth. The page with the highest sum that is left shows whether others differ. */
static void check_leader(Search *s) {
    Candidate leader = {0};
    uint16_t most = 0;
    EACH_INDEXED(p, s)
        for (size_t block = 0; block < blocks_of(p); block++)
            for (size_t row = block * BLOCK; p->maxima[block] > most && row / BLOCK == block; row++)
                if (p->open[row] && p->sums[row] > most)
                    most = p->sums[row], leader.pairing = p, leader.row = (uint32_t)row;
    if (!most) return;
    RESERVE(s, s->known, 1);
    leader.key = leader.text = text_sim(s, leader.pairing, leader.row);
    if (leader.text >= TIE * s->threshold) s->known.items[s->known.count++] = leader;
}

/* The sum below which a row cannot reach the threshold, whatever its look. */
static uint16_t least_sum(const Search *s) {
    const double sum = (s->threshold / s->growth - s->blind) * STEPS;
    return (uint16_t)LESSER(GREATER(sum, s->blind == 0), UINT16_MAX);
}

INLINE void fill_maxima(Pairing *p) {
    for (size_t block = 0; block < blocks_of(p); block++) {
        const uint16_t *sums = p->sums + block * BLOCK;
        const uint8_t *open = p->open + block * BLOCK;
        uint16_t most = 0;
        for (size_t at = 0; at < BLOCK; at++) {
            const uint16_t sum = (uint16_t)(sums[at] * open[at]);
            most = GREATER(most, sum);
        }
        p->maxima[block] = most;
    }
}

INLINE unsigned ones(uint64_t word) {
#if defined(__GNUC__)
    return (unsigned)__builtin_popcountll(word);
#else
    word -= word >> 1 & 0x5555555555555555;
    word = (word & 0x3333333333333333) + (word >> 2 & 0x3333333333333333);
    return (unsigned)(((word + (word >> 4)) & 0x0F0F0F0F0F0F0F0F) * 0x0101010101010101 >> 56);
#endif
}

/* Lists the open rows of one block whose sums reach `least`. */
INLINE size_t rows_reaching(const Pairing *p, size_t first, uint16_t least, uint32_t *rows) {
    const uint16_t *sums = p->sums + first;
    const uint8_t *open = p->open + first;
    uint8_t flags[BLOCK];
    uint64_t bits = 0, word;
    size_t count = 0;
    for (size_t at = 0; at < BLOCK; at++) flags[at] = (uint8_t)(sums[at] >= least) & open[at];
    for (size_t at = 0; at < BLOCK; at += 8) {
        memcpy(&word, flags + at, sizeof word);
        bits |= word * 0x0102040810204080 >> 56 << at; /* a bit for each byte */
    }
    for (; bits; bits &= bits - 1) rows[count++] = (uint32_t)first + ones(~bits & (bits - 1));
    return count;
}

/* Keeps those of the rows whose looks lie near enough, and gives their squared distances. */
INLINE size_t keep_near(const Search *s, const Segment *g, uint32_t *rows, size_t count,
                        uint32_t *squares) {
    const uint32_t far = too_far(s);
    const uint8_t *codes = g->look_codes;
    uint8_t own[LOOK_SIZE];
    size_t kept = 0;
    memcpy(own, s->look_code, sizeof own);
    for (size_t i = 0; i < LESSER(count, CODES_AHEAD); i++) prefetch_bytes(code_of(g, rows[i]), LOOK_SIZE);
    for (size_t i = 0; i < count; i++) {
        prefetch_bytes(codes + (size_t)rows[LESSER(i + CODES_AHEAD, count - 1)] * LOOK_SIZE, LOOK_SIZE);
        squares[i] = squares_between(own, codes + (size_t)rows[i] * LOOK_SIZE);
    }
    for (size_t i = 0; i < count; i++) {
        const uint32_t square = squares[i];
        rows[kept] = rows[i], squares[kept] = square;
        kept += square < far;
    }
    return kept;
}

/* Adds those of the rows whose bounds reach the threshold to the candidates. */
INLINE void bound_rows(Search *s, Pairing *p, uint32_t *rows, size_t count) {
    const int by_look = s->vis_keys && p->segment->look_codes;
    const double threshold = s->threshold;
    const float step = (float)(s->growth / STEPS), blind = (float)(s->growth * s->blind);
    uint32_t squares[CHUNK + BLOCK];
    if (by_look) count = keep_near(s, p->segment, rows, count, squares);
    RESERVE(s, s->candidates, count);
    Candidate *found = s->candidates.items + s->candidates.count;
    size_t likely = 0, kept = 0;
    for (size_t i = 0; i < count; i++) {
        const float text = LESSER(p->sums[rows[i]] * step + blind, 1);
        const double look = by_look ? key_at(s, squares[i]) : 1;
        found[likely] = (Candidate){text * look * multiplier_key(s, p, rows[i]), p, rows[i], text};
        likely += found[likely].key >= threshold;
    }
    for (size_t i = 0; i < likely; i++) {
        found[kept] = found[i];
        kept += reaches(s, found + i);
    }
    s->candidates.count += kept;
}

/* Finds the candidates among the rows whose sums reach `floor`. Whenever they have become many, it
 * scores the best, which raises the threshold for the rest. */
INLINE void collect_from(Search *s, uint16_t floor) {
    uint32_t rows[CHUNK + BLOCK];
    size_t many = CHUNK / 2 + 8 * s->k;
    s->candidates.count = 0;
    EACH_INDEXED(p, s) {
        for (size_t block = 0, blocks = blocks_of(p); block < blocks && !has_twins(s);) {
            const uint16_t needed = least_sum(s), least = GREATER(needed, floor);
            size_t count = 0;
            for (; block < blocks && count < CHUNK; block++)
                if (p->maxima[block] >= least)
                    count += rows_reaching(p, block * BLOCK, least, rows + count);
            bound_rows(s, p, rows, count);
            if (s->candidates.count < many) continue;
            score_candidates(s, s->k + BATCH);
            many = GREATER(many, 2 * s->candidates.count);
        }
    }
}

static void plain_collect(Search *s, uint16_t floor) { collect_from(s, floor); }
WIDE static void wide_collect(Search *s, uint16_t floor) { collect_from(s, floor); }
static void plain_maxima(Pairing *p) { fill_maxima(p); }
WIDE static void wide_maxima(Pairing *p) { fill_maxima(p); }

static void collect(Search *s, uint16_t floor) {
    (s->is_wide ? wide_collect : plain_collect)(s, floor);
}

/* About the least sum that the best `count` blocks reach. */
static uint16_t leading_sum(const Search *s, size_t count) {
    enum { BIN = 32 };
    uint32_t blocks[65536 / BIN] = {0};
    size_t bin = 65536 / BIN, above = 0;
    EACH_INDEXED(p, s)
        for (size_t block = 0; block < blocks_of(p); block++) blocks[p->maxima[block] / BIN]++;
    while (bin && above < count) above += blocks[--bin];
    return (uint16_t)GREATER(bin * BIN, 1);
}

/* By a sample, how many rows would have their codes read. */
static double rows_to_bound(const Search *s, size_t rows) {
    const size_t stride = rows / SAMPLE | 1;
    size_t count = 0;
    EACH_INDEXED(p, s) {
        const uint16_t least = least_sum(s);
        for (size_t row = 0; row < p->segment->rows; row += stride)
            count += p->open[row] & (p->sums[row] >= least);
    }
    return (double)(count * stride);
}

/* Reads postings until the pages left to score cost less than reading on would. */
static void search_indexes(Search *s, size_t rows) {
    const Tuning *t = &s->tuning;
    const size_t leaders = (size_t)LESSER(t->leaders * (double)s->k, (double)rows);
    s->level = 0.2;
    if (s->text_power) EACH_INDEXED(p, s) open_lists(s, p);
    if (isfinite(t->crowd) && s->text_power && is_answered_by_a_crowd(s)) return;
    for (double budget = t->first_postings; !has_twins(s); budget = s->read * DEEPER) {
        if (s->text_power) {
            read_postings(s, budget);
            EACH_INDEXED(p, s) (s->is_wide ? wide_maxima : plain_maxima)(p);
        }
        s->blind = s->text_power ? t->blind * unread_of_twin(s) : 1;
        s->growth = t->margin * shown_growth(s);
        const double further = LESSER(unread_postings(s), s->read * (DEEPER - 1));
        const double affordable = further ? further + (double)rows * t->code_cost / 16 : INFINITY;
        if (s->text_power && rows > BLOCK * leaders && rows_to_bound(s, rows) > 16.0 * leaders) {
            collect(s, leading_sum(s, leaders));
            score_candidates(s, s->k + BATCH);
            s->growth = t->margin * shown_growth(s);
        }
        if (rows_to_bound(s, rows) * t->code_cost > affordable) continue;
        for (;;) {
            collect(s, 0);
            score_candidates(s, s->k + BATCH);
            if ((double)s->candidates.count * t->row_cost > affordable) break;
            score_candidates(s, SIZE_MAX);
            if (s->text_power && s->blind) check_leader(s);
            if (has_twins(s) || shown_growth(s) <= s->growth) return;
            s->growth = t->margin * shown_growth(s);
        }
    }
}

/* Whether the rows beyond those that FAISS gave are unlikely to hold a hit: the last one is ruled
 * out by its look, or all hits lie as near as the early ones. */
static int is_covered(const Search *s, const Fetched *f) {
    const Segment *g = f->pairing->segment;
    if (!f->early || f->early >= f->count || f->rows[f->count - 1] < 0 || !s->vis_keys || !g->look_codes) return 0;
    if (look_bound(s, g, f->rows[f->count - 1]) < s->threshold) return 1;
    const uint32_t later = squares_between(s->look_code, code_of(g, f->rows[f->early]));
    for (const Ranked *hit = s->best.items; hit < s->best.items + s->best.count; hit++) {
        const Segment *own = hit->pairing->segment;
        if (hit->pairing->multipliers || !own->look_codes) return 0;
        if (squares_between(s->look_code, code_of(own, hit->row)) >= later) return 0;
    }
    return s->best.count == s->k;
}

static void run_search(Search *s) {
    const Fetched *end = s->fetched + s->fetched_count;
    size_t rows = 0;
    s->root = s->text_power ? s->text_power : s->vis_power ? s->vis_power : 1;
    s->threshold = threshold_of(s, s->least_score);
    for (const Fetched *f = s->fetched; f < end; f++) {
        Pairing *p = f->pairing;
        if (!p->is_indexed) {
            if (!p->admitted || p->match_count > MOST_TERMS) continue;
            p->is_indexed = 1, p->open = allocate(s, blocks_of(p), BLOCK);
            memset(p->open + (blocks_of(p) - 1) * BLOCK, 0, BLOCK);
            memcpy(p->open, p->admitted, p->segment->rows);
        }
        score_fetched(s, f);
    }
    EACH_PAIRING(p, s) if (p->admitted && !p->is_indexed) scan(s, p);
    for (const Fetched *f = s->fetched; f < end; f++)
        if (f->pairing->is_indexed && is_covered(s, f)) f->pairing->is_indexed = 0;
    if (s->tuning.first_postings) EACH_INDEXED(p, s) {
        p->sums = zeros(s, blocks_of(p), (BLOCK + 1) * sizeof *p->sums);
        p->maxima = p->sums + blocks_of(p) * BLOCK;
        rows += p->segment->rows;
    }
    if (rows) search_indexes(s, rows);
    settle_best(s);
    for (Ranked *hit = s->best.items; hit < s->best.items + s->best.count; hit++) {
        const uint16_t *look = look_of(s, hit->pairing, hit->row);
        if (!s->text_power) hit->text = text_sim(s, hit->pairing, hit->row);
        if (!s->vis_power) hit->vis = s->look ? vis_sim(s, look, look) : UNKNOWN;
    }
}
