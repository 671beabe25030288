// Initialisers become stores. libclang gives them as written, so this is the walk over the
// "current object" of C11 6.7.9, with designators and elided braces.
#include "frontend/lifter.h"

typedef struct {
    Place aggregate;
    uint64_t index; // Of the member or element that comes next.
} Level;

typedef LIST(Level) Levels;

// An item of a list, and the way to what it initialises. The last step may be a range.
typedef struct {
    CXCursor value;
    Levels path;
    uint64_t repeats;
    bool is_discarded;
} Item;

typedef LIST(Item) Items;

static uint64_t member_count(const CType *type)
{
    return type->kind == C_ARRAY ? type->count : type->fields.count;
}

static Place current_member(Body *body, Level level)
{
    const CType *type = level.aggregate.type;
    if (type->kind == C_RECORD)
        return field_place(body, level.aggregate, &type->fields.items[level.index]);
    Place element = level.aggregate;
    element.type = type->element;
    element.address =
        make_constant_offset(body->arena, element.address, level.index * type->element->ir.size);
    return element;
}

static void descend(Body *body, Levels *levels)
{
    LIST_PUSH(body->arena, *levels, (Level){current_member(body, LIST_LAST(*levels)), 0});
}

static bool is_exhausted(const Levels *levels)
{
    return LIST_LAST(*levels).index >= member_count(LIST_LAST(*levels).aggregate.type);
}

static void advance(Levels *levels)
{
    for (;; levels->count--) {
        Level *level = &LIST_LAST(*levels);
        const CType *type = level->aggregate.type;
        level->index = type->is_union ? member_count(type) : level->index + 1;
        if (!is_exhausted(levels) || levels->count == 1)
            return;
    }
}

static bool is_string_for(Body *body, const CType *type, CXCursor value)
{
    return type->kind == C_ARRAY && type->element->kind == C_NUMBER &&
           skip_wrappers(body->syntax, value).kind == CXCursor_StringLiteral;
}

static bool fills_whole(Body *body, const CType *type, CXCursor value)
{
    if (!is_aggregate(type) || value.kind == CXCursor_InitListExpr || member_count(type) == 0)
        return true;
    if (type->kind == C_ARRAY)
        return is_string_for(body, type, value);
    return clang_equalCursors(clang_getTypeDeclaration(type->clang),
                              clang_getTypeDeclaration(type_of(body, value)->clang));
}

static void clear(Body *body, Place object)
{
    Expression model = {.type = object.type->ir, .is_unaligned = object.is_unaligned};
    build_assign(&body->builder, make_load_like(body->arena, &model, object.address),
                 make_zero(body->arena, model.type));
}

static void copy_string(Body *body, Place array, CXCursor literal)
{
    const Object *string = string_place(body, skip_wrappers(body->syntax, literal)).address->object;
    clear(body, array);
    for (uint64_t i = 0; i + 1 < string->size && i < array.type->count; i++) {
        Expression *address = make_constant_offset(body->arena, array.address, i);
        build_assign(&body->builder, make_load(body->arena, byte_type, address),
                     make_integer(body->arena, byte_type, (uint64_t)string->name[i]));
    }
}

// Returns how many elements the designation covers, which is more than one for GNU's `[a ... b]`.
static uint64_t follow_designators(Body *body, Levels *levels, CursorList parts)
{
    uint64_t repeats = 1;
    bool is_first = true;
    levels->count = 1;
    for (size_t i = 0; i + 1 < parts.count; i++) {
        CXCursor part = parts.items[i];
        CXType member_type = clang_getCursorType(clang_getCursorReferenced(part));
        if (part.kind == CXCursor_MemberRef &&
            clang_Cursor_isAnonymousRecordDecl(clang_getTypeDeclaration(member_type)))
            continue;
        if (repeats > 1)
            unsupported(body, part, "a device supports a range only as the last designator");
        if (!is_first)
            descend(body, levels);
        is_first = false;
        if (part.kind == CXCursor_MemberRef) {
            FieldPath path = {0};
            find_field(body->arena, LIST_LAST(*levels).aggregate.type,
                       spelling_of(body->syntax, part), &path);
            FOR_EACH (index, path) {
                if (index_index)
                    descend(body, levels);
                LIST_LAST(*levels).index = index;
            }
            continue;
        }
        evaluate_integer(part, &LIST_LAST(*levels).index);
        if (token_is(&body->syntax->marked, tokens_of(body->syntax, part).last + 1, "...") &&
            evaluate_integer(parts.items[++i], &repeats))
            repeats -= LIST_LAST(*levels).index - 1;
    }
    return repeats;
}

// By a loop, since a range may have millions of elements.
static void repeat_element(Body *body, Level *level, uint64_t repeats)
{
    if (repeats <= 1)
        return;
    Arena *arena = body->arena;
    Builder *builder = &body->builder;
    Place first = current_member(body, *level);
    Expression model = {.type = first.type->ir, .is_unaligned = first.is_unaligned};
    Expression *size = make_integer(arena, long_type, model.type.size);
    Expression *offset =
        make_variable(arena, add_variable(arena, builder->function, NULL, long_type));
    Block *copy = new_block(builder), *done = new_block(builder);
    build_assign(builder, offset, size);
    build_fall_into(builder, copy);
    build_assign(builder, make_load_like(arena, &model, make_offset(arena, first.address, offset)),
                 make_load_like(arena, &model, first.address));
    build_assign(builder, offset, make_binary(arena, OPERATOR_ADD, offset, size));
    Expression *end = make_integer(arena, long_type, repeats * model.type.size);
    build_branch(builder, make_binary(arena, OPERATOR_LESS, offset, end), copy, done);
    builder->block = done;
    level->index += repeats - 1;
}

static enum CXChildVisitResult find_effect(CXCursor cursor, CXCursor parent, CXClientData syntax)
{
    (void)parent;
    bool is_unknown = cursor.kind == CXCursor_UnexposedExpr && !is_implicit_cast(syntax, cursor);
    return is_unknown || cursor.kind == CXCursor_CallExpr || is_assignment(cursor) ||
                   is_increment(cursor)
               ? CXChildVisit_Break
               : CXChildVisit_Recurse;
}

static bool may_have_effects(Body *body, CXCursor value)
{
    return find_effect(value, value, body->syntax) == CXChildVisit_Break ||
           clang_visitChildren(value, find_effect, body->syntax);
}

static uint64_t end_of_step(const Item *item, size_t depth)
{
    return item->path.items[depth].index + (depth + 1 == item->path.count ? item->repeats : 1);
}

// How many steps of their paths overlap.
static size_t shared_depth(const Item *a, const Item *b)
{
    size_t depth = 0;
    while (depth < a->path.count && depth < b->path.count &&
           a->path.items[depth].index < end_of_step(b, depth) &&
           b->path.items[depth].index < end_of_step(a, depth))
        depth++;
    return depth;
}

// Plain stores would keep too much of an earlier item that this one overrides.
static void override_earlier(Body *body, const Items *earlier_items, const Item *item)
{
    FOR_EACH (earlier, *earlier_items) {
        if (earlier.is_discarded)
            continue;
        size_t depth = shared_depth(&earlier, item);
        if (depth < earlier.path.count && depth < item->path.count) {
            Place parent = item->path.items[depth].aggregate;
            if (!parent.type->is_union)
                continue;
            clear(body, parent);
            earlier_items->items[earlier_index].is_discarded = true;
        } else if (depth < item->path.count) {
            unsupported(body, item->value,
                        "host compilers disagree on what is left of an initializer once this "
                        "overrides a part of it");
        }
        if (may_have_effects(body, earlier.value))
            unsupported(body, earlier.value,
                        "this initializer is overridden, so its side effects may not happen");
    }
}

static void lift_list(Body *body, Place object, CursorList items)
{
    Levels levels = {0};
    LIST_PUSH(body->arena, levels, (Level){object, 0});
    Items lifted = {0};
    bool has_designator = false;
    clear(body, object);
    FOR_EACH (item, items) {
        uint64_t repeats = 1;
        if (item.kind == CXCursor_UnexposedExpr && type_of(body, item)->kind == C_VOID) {
            CursorList parts = children_of(body->syntax, item);
            repeats = follow_designators(body, &levels, parts);
            item = LIST_LAST(parts);
            has_designator = true;
        }
        if (is_exhausted(&levels))
            continue;
        size_t depth = levels.count;
        while (!fills_whole(body, current_member(body, LIST_LAST(levels)).type, item))
            descend(body, &levels);
        if (repeats > 1 && levels.count > depth)
            unsupported(body, item, "host compilers disagree on a range whose braces are left out");
        Item next = {.value = item, .repeats = repeats};
        FOR_EACH (level, levels)
            LIST_PUSH(body->arena, next.path, level);
        if (has_designator)
            override_earlier(body, &lifted, &next);
        LIST_PUSH(body->arena, lifted, next);
        lift_initializer(body, current_member(body, LIST_LAST(levels)), item);
        repeat_element(body, &levels.items[depth - 1], repeats);
        advance(&levels);
    }
}

void lift_initializer(Body *body, Place object, CXCursor initializer)
{
    // Initialising is not an atomic access.
    if (object.type->is_atomic) {
        CType *plain = NEW(body->arena, CType);
        *plain = *object.type;
        plain->is_atomic = false;
        object.type = plain;
    }
    if (is_string_for(body, object.type, initializer)) {
        copy_string(body, object, initializer);
        return;
    }
    if (initializer.kind != CXCursor_InitListExpr) {
        store(body, object, lift_value(body, initializer));
        return;
    }
    CursorList items = children_of(body->syntax, initializer);
    if (items.count &&
        (!is_aggregate(object.type) || is_string_for(body, object.type, items.items[0])))
        lift_initializer(body, object, items.items[0]);
    else if (is_aggregate(object.type))
        lift_list(body, object, items);
    else
        store(body, object, (Value){object.type, make_zero(body->arena, object.type->ir)});
}
