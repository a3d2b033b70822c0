/* The search. Every page has an upper bound, from the postings read so far and from its sketches.
 * Pages are scored exactly in the order of their bounds, until none reaches the threshold. The
 * bounds are estimates, so only measured recall backs them; docs/speed.md has it. */

enum { BLOCK = 64, CHUNK = 1024, BATCH = 8, SAMPLE = 512, NEAR_BITS = 32 };
#define DEEPER 2.0     /* each further reading multiplies the postings read by this */
#define TIE 0.98       /* the pages of a crowd reach this share of the threshold */
#define SAME_LOOK 1e-4 /* looks lie close together even where pages differ, so only equal ones tie */
#define TELLING 0.5    /* pages that reach this share of it show how much stays unread */

#define EACH_PAIRING(p, s) \
    for (Pairing *p = (s)->pairings; p < (s)->pairings + (s)->index->segment_count; p++)
#define EACH_INDEXED(p, s) EACH_PAIRING(p, s) if (p->is_indexed)

INLINE size_t blocks_of(const Pairing *p) { return (p->segment->rows + BLOCK - 1) / BLOCK; }

/* Without an index. The text goes first, since it is the factor that sets pages far apart. */
static void score_row(Search *s, Pairing *p, size_t row, size_t next) {
    const double threshold = threshold_for(s, p->segment, row);
    float text = 1, vis = 1;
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

static void sift(Candidate *heap, size_t count, size_t at) {
    const Candidate sinking = heap[at];
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && heap[child + 1].key > heap[child].key;
        if (heap[child].key <= sinking.key) break;
        heap[at] = heap[child];
    }
    heap[at] = sinking;
}

static void heap_candidates(Search *s) {
    for (size_t at = s->candidates.count / 2; at--;) sift(s->candidates.items, s->candidates.count, at);
}

/* Whether `c` is a near copy of a crowd's page, with no sign of being the better one. */
static int is_like(const Search *s, const Candidate *c, const Candidate *member) {
    const Segment *g = c->pairing->segment, *theirs = member->pairing->segment;
    if (threshold_for(s, g, c->row) < threshold_for(s, theirs, member->row)) return 0;
    if (s->text_power) {
        const uint16_t sum = c->pairing->sums[c->row], most = member->pairing->sums[member->row];
        if (sum > most || sum < TIE * most || !g->text_sketches || !theirs->text_sketches) return 0;
        if (hamming(s->text_sketch, g->text_sketches, c->row) + NEAR_BITS <
            hamming(s->text_sketch, theirs->text_sketches, member->row)) return 0;
    }
    if (!s->vis_power) return 1;
    if (!g->look_sketches || !theirs->look_sketches) return 0;
    uint64_t look[WORDS];
    memcpy(look, theirs->look_sketches + member->row * sizeof look, sizeof look);
    return hamming(look, g->look_sketches, c->row) <= (s->text_power ? NEAR_BITS : 0);
}

INLINE int reaches(const Search *s, const Candidate *c) {
    if (c->key < threshold_for(s, c->pairing->segment, c->row)) return 0;
    for (size_t i = 0; i < LESSER(s->crowd_count, CROWDS); i++)
        if (is_like(s, c, s->crowds + i)) return 0;
    return 1;
}

static void drop_hopeless(Search *s) {
    size_t kept = 0;
    for (size_t at = 0; at < s->candidates.count; at++) {
        s->candidates.items[kept] = s->candidates.items[at];
        kept += reaches(s, s->candidates.items + at);
    }
    s->candidates.count = kept;
}

/* The hits come from a crowd, and are so like the query that no page can be much better. */
INLINE int has_twins(const Search *s) {
    return s->crowd_count && s->threshold >= (s->text_power ? TIE : 1 - SAME_LOOK);
}

/* The look goes first: it is cheaper, and often rules a page out. */
static void score_batch(Search *s, Candidate *batch, size_t count) {
    float vis[BATCH];
    size_t left = 0;
    s->scored += count;
    for (size_t i = 0; i < count; i++) {
        batch[i].pairing->open[batch[i].row] = 0;
        PREFETCH(batch[i].pairing->segment->starts + batch[i].row);
    }
    for (size_t i = 0; i < count; i++) {
        Candidate c = batch[i];
        const Candidate *next = batch + LESSER(i + 1, count - 1);
        vis[left] = s->vis_power ? vis_sim(s, look_of(s, c.pairing, c.row),
                                           look_of(s, next->pairing, next->row)) : 1;
        c.key = key_of(s, counted(s, vis[left]), s->vis_power);
        const double threshold = threshold_for(s, c.pairing->segment, c.row);
        if (c.text * c.key >= threshold) {
            if (s->text_power && !left) prefetch_text(c.pairing->segment, c.row);
            batch[left++] = c;
        } else if (s->text_power && c.text * c.key >= TIE * threshold) s->tied++, s->tie = c;
    }
    RESERVE(s, s->known, BATCH);
    for (size_t i = 0; i < left; i++) {
        Candidate c = batch[i];
        if (s->text_power) {
            if (i + 1 < left) prefetch_text(batch[i + 1].pairing->segment, batch[i + 1].row);
            c.key *= c.text = text_sim(s, c.pairing, c.row);
            if (c.key >= TELLING * s->threshold) s->known.items[s->known.count++] = c;
        }
        const double share = c.key / threshold_for(s, c.pairing->segment, c.row);
        if (s->text_power ? share >= TIE && share * TIE <= 1 : fabs(share - 1) < SAME_LOOK)
            s->tied++, s->tie = c;
        if (share >= 1) offer(s, c.pairing, c.row, c.text, vis[i]);
    }
    if (s->best.count > s->settled + s->settled / 8) settle_best(s);
    if (TIE * s->threshold > s->tied_at) s->tied_at = s->threshold, s->tied = 0;
}

/* Scores about `most` candidates, the highest bounds first, and goes on while it meets a crowd. */
static void score_candidates(Search *s, size_t most) {
    Candidate *heap = s->candidates.items, batch[BATCH];
    int is_tying = 0;
    heap_candidates(s);
    for (size_t done = 0; (done < most || is_tying) && !has_twins(s); done += BATCH) {
        const size_t tied = s->tied;
        size_t count = 0;
        while (count < BATCH && s->candidates.count && heap->key >= s->threshold) {
            batch[count] = *heap;
            count += reaches(s, heap);
            *heap = heap[--s->candidates.count];
            sift(heap, s->candidates.count, 0);
        }
        if (!count) break;
        score_batch(s, batch, count);
        is_tying = isfinite(s->tuning.crowd) && s->tied > tied + BATCH / 2;
        if ((double)s->tied >= s->tuning.crowd) {
            s->crowds[s->crowd_count++ % CROWDS] = s->tie, s->tied = 0;
            drop_hopeless(s);
            heap_candidates(s);
        }
    }
    settle_best(s);
    drop_hopeless(s);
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

/* Adds those of the rows whose bounds reach the threshold to the candidates. */
INLINE void bound_rows(Search *s, Pairing *p, const uint32_t *rows, size_t count) {
    const Segment *g = p->segment;
    const uint8_t *looks = s->vis_keys ? g->look_sketches : NULL;
    const uint8_t *texts = s->text_bounds ? g->text_sketches : NULL;
    const double threshold = s->threshold;
    const float step = (float)(s->growth / STEPS), blind = (float)(s->growth * s->blind);
    RESERVE(s, s->candidates, count);
    Candidate *found = s->candidates.items + s->candidates.count;
    size_t likely = 0, kept = 0;
    for (size_t i = 0; looks && i < LESSER(count, 16); i++) prefetch_sketch(looks, rows[i]);
    for (size_t i = 0; i < count; i++) {
        if (looks && i + 16 < count) prefetch_sketch(looks, rows[i + 16]);
        const float text = p->sums[rows[i]] * step + blind;
        const double key = looks ? s->vis_keys[hamming(s->look_sketch, looks, rows[i])] : 1;
        found[likely] = (Candidate){key, p, rows[i], LESSER(text, 1)};
        likely += text * key >= threshold;
    }
    for (size_t i = 0; i < likely; i++) {
        Candidate c = found[i];
        if (texts && i + 8 < likely) prefetch_sketch(texts, found[i + 8].row);
        if (texts) {
            const float most = (float)s->text_bounds[hamming(s->text_sketch, texts, c.row)];
            c.text = LESSER(c.text, most);
        }
        c.key *= c.text;
        found[kept] = c;
        kept += reaches(s, &c);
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

/* By a sample, how many rows would have their sketches read. */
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

/* Scores the pages of up to `count` postings, from the one at `first`. */
static void score_listed(Search *s, const PostingList *list, size_t first, size_t count) {
    for (size_t at = first; at < LESSER(first + count, list->left); at++) {
        Candidate c = {1, list->pairing, list->rows[at], 1};
        if (c.row >= c.pairing->segment->rows) fail(s, DAMAGED);
        if (c.pairing->open[c.row]) score_batch(s, &c, 1);
    }
    settle_best(s);
}

/* The most Text_Sim that a page can have from the lists of more than `rare` postings. */
static double most_from_common(const Search *s, size_t rare) {
    double most = 0, squares = 0;
    for (const PostingList *list = s->lists.items; list < s->lists.items + s->lists.count; list++) {
        if (list > s->lists.items && list->pairing != list[-1].pairing) squares = 0;
        squares += list->left > rare ? list->weight * list->weight : 0;
        most = GREATER(most, squares);
    }
    return sqrt(most);
}

/* Reading a crowd's postings takes as long as it is large. So the page in the middle of the query's
 * heaviest long list goes first, and if no page could be much better, those after it. If they will
 * do, only the pages that share a rare term with the query are added. */
static int is_answered_by_a_crowd(Search *s) {
    const PostingList *lists = s->lists.items, *end = lists + s->lists.count, *common = NULL;
    for (const PostingList *list = lists; list < end; list++)
        if ((double)list->left > s->tuning.crowd && (!common || list->weight > common->weight))
            common = list;
    if (!common) return 0;
    const size_t few = s->k + BATCH, middle = common->left / 2, row = common->rows[middle];
    const double enough = TIE * most_from_common(s, few);
    if (row >= common->pairing->segment->rows) fail(s, DAMAGED);
    if (text_sim(s, common->pairing, row) < enough) return 0;
    score_listed(s, common, middle, few);
    if (s->threshold < enough) return 0;
    for (const PostingList *list = lists; list < end; list++)
        if (list->left <= few) score_listed(s, list, 0, list->left);
    return 1;
}

/* Reads postings until the pages left to score cost less than reading on would. */
static void search_indexes(Search *s, size_t rows) {
    const Tuning *t = &s->tuning;
    const size_t leaders = (size_t)LESSER(t->leaders * (double)s->k, (double)rows);
    s->level = 0.01;
    if (isfinite(t->crowd) && s->text_power && is_answered_by_a_crowd(s)) return;
    for (double budget = t->first_postings; !has_twins(s); budget = s->read * DEEPER) {
        if (s->text_power) {
            read_postings(s, budget);
            EACH_INDEXED(p, s) (s->is_wide ? wide_maxima : plain_maxima)(p);
        }
        s->blind = s->text_power ? t->blind * unread_of_twin(s) : 1;
        s->growth = t->margin * shown_growth(s);
        const double further = LESSER(unread_postings(s), s->read * (DEEPER - 1));
        const double affordable = further ? further + (double)rows * t->sketch_cost / 16 : INFINITY;
        if (s->text_power && rows > BLOCK * leaders && rows_to_bound(s, rows) > 16.0 * leaders) {
            collect(s, leading_sum(s, leaders));
            score_candidates(s, s->k + BATCH);
            s->growth = t->margin * shown_growth(s);
        }
        if (rows_to_bound(s, rows) * t->sketch_cost > affordable) continue;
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

static int can_use_indexes(const Search *s, const Pairing *p) {
    if (!p->admitted || (double)s->admitted * s->tuning.row_cost <= s->tuning.first_postings) return 0;
    if (s->text_power) return p->segment->posting_starts && p->match_count <= MOST_TERMS;
    return s->vis_keys && p->segment->look_sketches;
}

static void run_search(Search *s) {
    size_t rows = 0, blocks = 0;
    s->root = s->text_power ? s->text_power : s->vis_power ? s->vis_power : 1;
    s->threshold = threshold_of(s, s->least_score);
    EACH_PAIRING(p, s) {
        if ((p->is_indexed = can_use_indexes(s, p))) rows += p->segment->rows, blocks += blocks_of(p);
        else if (p->admitted) scan(s, p);
    }
    uint16_t *sums = zeros(s, blocks, (BLOCK + 1) * sizeof *sums + BLOCK);
    uint8_t *open = (uint8_t *)(sums + blocks * (BLOCK + 1));
    EACH_INDEXED(p, s) {
        p->sums = sums, p->maxima = sums + blocks_of(p) * BLOCK;
        p->open = memcpy(open, p->admitted, p->segment->rows);
        sums += blocks_of(p) * (BLOCK + 1), open += blocks_of(p) * BLOCK;
        if (s->text_power) open_lists(s, p);
    }
    settle_best(s);
    if (rows) search_indexes(s, rows);
    settle_best(s);
    for (Ranked *hit = s->best.items; hit < s->best.items + s->best.count; hit++) {
        const uint16_t *look = look_of(s, hit->pairing, hit->row);
        if (!s->text_power) hit->text = text_sim(s, hit->pairing, hit->row);
        if (!s->vis_power) hit->vis = s->look ? vis_sim(s, look, look) : UNKNOWN;
    }
}
