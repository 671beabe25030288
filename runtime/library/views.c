// Views of reducers.
//
// A strand's views are a list with an entry for each reducer that it has touched. The strand that
// comes first in serial order has the number 1 in place of a list, and uses the reducers
// themselves.

struct __clunk_view {
    struct __clunk_view *next;
    void *reducer;
    void *value; // The reducer itself in the strand that declares it.
    void (*reduce)(void *left, void *right);
    unsigned long size; // Of this block.
    unsigned long padding;
};

static int __clunk_is_leftmost(const struct __clunk_view *views)
{
    return views == (struct __clunk_view *)1;
}

static struct __clunk_view *__clunk_search_views(struct __clunk_view *views, const void *reducer)
{
    while (views && views->reducer != reducer)
        views = views->next;
    return views;
}

// Null if the strand has no view of the reducer yet.
static void *__clunk_find_view(void *reducer)
{
    struct __clunk_view *views = __clunk_get_views();
    if (__clunk_is_leftmost(views))
        return reducer;
    views = __clunk_search_views(views, reducer);
    return views ? views->value : 0;
}

// The caller sets the view to the identity. `slack` is 0, or one less than its alignment.
static void *__clunk_add_view(void *reducer, void (*reduce)(void *, void *), unsigned long size,
                              unsigned long slack)
{
    struct __clunk_view *view = __clunk_reserve(0, sizeof *view + size + slack);
    void *value = size ? (char *)(view + 1) + (-(unsigned long)(view + 1) & slack) : reducer;
    view->next = __clunk_get_views();
    view->reducer = reducer;
    view->value = value;
    view->reduce = reduce;
    view->size = sizeof *view + size + slack;
    __clunk_set_views(view);
    return value;
}

static void __clunk_forget_reducer(const void *reducer)
{
    struct __clunk_view *before = 0, *view = __clunk_get_views();
    if (__clunk_is_leftmost(view))
        return;
    for (; view && view->reducer != reducer; view = view->next)
        before = view;
    if (!view)
        return;
    if (before)
        before->next = view->next;
    else
        __clunk_set_views(view->next);
    __clunk_release(view, view->size);
}

static void __clunk_declare_reducer(void *reducer, void (*reduce)(void *, void *))
{
    __clunk_forget_reducer(reducer);
    if (!__clunk_is_leftmost(__clunk_get_views()))
        __clunk_add_view(reducer, reduce, 0, 0);
}

// `left` comes before `right` in serial order. Both are used up.
static struct __clunk_view *__clunk_merge_views(struct __clunk_view *left,
                                                struct __clunk_view *right)
{
    if (!left)
        return right;
    for (struct __clunk_view *next; right; right = next) {
        next = right->next;
        void *into = right->reducer;
        if (!__clunk_is_leftmost(left)) {
            struct __clunk_view *match = __clunk_search_views(left, into);
            if (!match) {
                right->next = left;
                left = right;
                continue;
            }
            into = match->value;
        }
        if (right->value != right->reducer)
            right->reduce(into, right->value);
        __clunk_release(right, right->size);
    }
    return left;
}
