/* A short cut for a query that is one of a crowd, where any of the crowd will do as its hits. */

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
    score_rows(s, common->pairing, common->rows + middle, LESSER(few, common->left - middle));
    if (s->threshold < enough) return 0;
    for (const PostingList *list = lists; list < end; list++)
        if (list->left <= few) score_rows(s, list->pairing, list->rows, list->left);
    return 1;
}
