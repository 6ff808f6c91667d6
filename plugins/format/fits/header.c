/* Makes the cards of a header from its values, and from the cards that it came with. */
#include "header.h"

#include <ctype.h>
#include <stdio.h>
#include <sys/param.h>

enum {
    LINE_SIZE = CARD_SIZE - KEYWORD_SIZE,
    NUMBER_SIZE = 20,
    LONGEST_NUMBER = 24,
    LONGEST_KEYWORD = CARD_SIZE - LONGEST_NUMBER - sizeof "HIERARCH  = " + 1,
};

static bool is_printable(const char *text, size_t length, bool in_lines)
{
    for (size_t i = 0; i < length; i++) {
        if (!(isascii(text[i]) && isprint(text[i])) && !(in_lines && text[i] == '\n'))
            return false;
    }
    return true;
}

static bool is_text(json_t *value, bool in_lines)
{
    return json_is_string(value) && is_printable(json_string_value(value), json_string_length(value), in_lines);
}

const char *header_obstacle(const char *keyword, json_t *value)
{
    size_t length = strlen(keyword);
    bool in_lines = keyword_is_commentary(keyword);

    if (length == 0 || length > LONGEST_KEYWORD || !is_printable(keyword, length, false) || strchr(keyword, '=') ||
        keyword[0] == ' ' || keyword[length - 1] == ' ')
        return "FITS cannot have that name";

    bool fits = in_lines && json_is_array(value);
    for (size_t i = 0; i < json_array_size(value); i++)
        fits &= is_text(json_array_get(value, i), true);
    if (fits || is_text(value, in_lines))
        return NULL;
    if (in_lines || json_is_string(value))
        return "a card holds only printable ASCII";
    return json_is_array(value) || json_is_object(value) ? "a card holds only one value" : NULL;
}

static int add_lines(json_t *cards, const char *keyword, json_t *value)
{
    const char *text = json_string_value(value);
    int failed = 0;

    for (size_t i = 0; i < json_array_size(value); i++)
        failed |= add_lines(cards, keyword, json_array_get(value, i));
    while (text) {
        size_t length = 0;

        while (length < LINE_SIZE && text[length] && text[length] != '\n')
            length++;
        failed |= json_array_append_new(cards, json_sprintf("%-8s%.*s", keyword, (int)length, text));
        text = text[length] ? text + length + (text[length] == '\n') : NULL;
    }
    return failed;
}

static int add_card(json_t *cards, const char *start, const char *value, const char *comment)
{
    json_auto_t *card = json_sprintf("%s%s%s%s", start, value, *comment ? " / " : "", comment);

    return json_array_append_new(cards,
                                 json_stringn(json_string_value(card), MIN(json_string_length(card), CARD_SIZE)));
}

/* Adds a card with as much of the text as fits, and moves *rest past that. The comment goes on the last card. */
static int add_piece(json_t *cards, const char *start, const char **rest, const char *comment)
{
    const char *text = *rest;
    char quoted[FLEN_CARD] = "'";
    size_t room = CARD_SIZE - strlen(start) - strlen("''&");
    size_t length = 1;

    for (; *text && length < room; text++) {
        quoted[length++] = *text;
        if (*text == '\'')
            quoted[length++] = *text;
    }
    while (!*text && length <= KEYWORD_SIZE && length > 1 && strncmp(start, "CONTINUE", KEYWORD_SIZE) != 0)
        quoted[length++] = ' ';
    snprintf(quoted + length, sizeof quoted - length, "%s", *text ? "&'" : "'");
    *rest = text;
    return add_card(cards, start, quoted, *text ? "" : comment);
}

/* What does not fit goes on in CONTINUE cards. */
static int add_string(json_t *cards, const char *start, const char *text, const char *comment)
{
    int failed = add_piece(cards, start, &text, comment);

    while (!failed && *text)
        failed = add_piece(cards, "CONTINUE  ", &text, comment);
    return failed;
}

/* The fewest digits that give the number back. 2^63, the offset of uint64, is written as the integer that it is. */
static void format_real(char *text, size_t size, double real)
{
    if (real == 0x1p63) {
        snprintf(text, size, "%.0f", real);
        return;
    }
    for (int digits = 15; digits <= 17; digits++) {
        snprintf(text, size, "%.*G", digits, real);
        if (strtod(text, NULL) == real)
            break;
    }
    if (!strpbrk(text, ".E"))
        snprintf(text + strlen(text), size - strlen(text), ".0");
}

static int add_value(json_t *cards, const char *keyword, json_t *value, const char *comment)
{
    size_t length = strlen(keyword);
    bool is_standard = length <= KEYWORD_SIZE && strspn(keyword, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_") == length;
    char start[2 * FLEN_CARD];
    char plain[FLEN_VALUE] = "";
    char aligned[FLEN_VALUE];

    if (keyword_is_commentary(keyword))
        return add_lines(cards, keyword, value);
    snprintf(start, sizeof start, is_standard ? "%-8s= " : "HIERARCH %s = ", keyword);
    if (json_is_string(value))
        return add_string(cards, start, json_string_value(value), comment);

    if (json_is_real(value))
        format_real(plain, sizeof plain, json_real_value(value));
    else if (json_is_integer(value))
        snprintf(plain, sizeof plain, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
    else if (json_is_boolean(value))
        plain[0] = json_is_true(value) ? 'T' : 'F';
    snprintf(aligned, sizeof aligned, "%*s", is_standard ? NUMBER_SIZE : 0, plain);
    return add_card(cards, start, aligned, comment);
}

static bool is_same(json_t *one, json_t *other)
{
    if (json_is_number(one) && json_is_number(other) && json_typeof(one) != json_typeof(other))
        return json_number_value(one) == json_number_value(other);
    return json_equal(one, other);
}

struct merge {
    json_t *values;
    json_t *kept;
    json_t *kept_values;
    json_t *leading; /* keyword to its list of cards */
    json_t *placed;  /* the keywords that have their cards */
    json_t *rest;
};

/* Places the kept cards from *next on that belong to one keyword, or what replaces them. */
static int merge_next(const struct merge *merge, size_t *next)
{
    char comment[FLEN_COMMENT];
    struct keyword keyword;
    size_t first = *next;
    int failed = 0;

    json_auto_t *had = cards_next(merge->kept, next, &keyword, comment);
    json_t *value = json_object_get(merge->values, keyword.text);
    json_t *leading = had ? json_object_get(merge->leading, keyword.text) : NULL;
    json_t *cards = leading ? leading : merge->rest;
    bool is_placed = json_object_get(merge->placed, keyword.text);

    if (had && (!value || (leading && is_placed)))
        return 0;
    if (!had || is_same(value, json_object_get(merge->kept_values, keyword.text))) {
        for (size_t i = first; i < *next; i++)
            failed |= json_array_append(cards, json_array_get(merge->kept, i));
    } else if (!is_placed) {
        failed = add_value(cards, keyword.text, value, comment);
    }
    return failed || (had && json_object_set(merge->placed, keyword.text, json_true()));
}

json_t *header_cards(json_t *values, size_t leading, json_t *kept)
{
    json_auto_t *kept_values = cards_values(kept);
    json_auto_t *first = json_object();
    json_auto_t *placed = json_object();
    json_auto_t *rest = json_array();
    json_auto_t *cards = json_array();
    int failed = !kept_values;
    const char *keyword;
    json_t *value;

    json_object_foreach(values, keyword, value) {
        if (json_object_size(first) < leading)
            failed |= json_object_set_new(first, keyword, json_array());
    }
    for (size_t next = 0; !failed && next < json_array_size(kept);)
        failed = merge_next(&(struct merge){values, kept, kept_values, first, placed, rest}, &next);

    json_object_foreach(values, keyword, value) {
        json_t *own = json_object_get(first, keyword);
        if (!json_object_get(placed, keyword))
            failed |= add_value(own ? own : rest, keyword, value, "");
        if (own)
            failed |= json_array_extend(cards, own);
    }
    return failed || json_array_extend(cards, rest) ? NULL : json_incref(cards);
}
