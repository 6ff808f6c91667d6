/* Reads the values in the cards of a header. */
#include "cards.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <sys/param.h>

struct keyword keyword_of(const char *stem, size_t index)
{
    struct keyword keyword;

    snprintf(keyword.text, sizeof keyword.text, "%s%.0zu", stem, index);
    return keyword;
}

size_t keyword_index(const char *keyword, const char *stem)
{
    size_t length = strlen(stem);
    char *end;

    if (strncmp(keyword, stem, length) != 0 || !isdigit((unsigned char)keyword[length]) || keyword[length] == '0')
        return 0;
    size_t index = strtoul(keyword + length, &end, 10);
    return *end ? 0 : index;
}

bool keyword_is_commentary(const char *keyword)
{
    return strcmp(keyword, "COMMENT") == 0 || strcmp(keyword, "HISTORY") == 0;
}

static void copy_card(json_t *cards, size_t index, char *card)
{
    const char *text = json_string_value(json_array_get(cards, index));

    snprintf(card, FLEN_CARD, "%s", text ? text : "");
}

/* Writes what is between the quotes, less trailing blanks and any `&` that `is_continued`. */
static void unquote(const char *quoted, bool is_continued, FILE *stream)
{
    char text[FLEN_CARD];
    size_t length = 0;

    for (const char *next = quoted + 1; *next && (*next != '\'' || next[1] == '\''); next += 1 + (*next == '\''))
        text[length++] = *next;
    while (length > 0 && text[length - 1] == ' ')
        length--;
    fwrite(text, 1, length - (is_continued && length > 0 && text[length - 1] == '&'), stream);
}

static json_t *read_string(const char *first, json_t *cards, size_t *next)
{
    SHORE_AUTO_FREE char *text = NULL;
    char card[FLEN_CARD];
    char piece[FLEN_CARD];
    size_t length = 0;

    FILE *stream = open_memstream(&text, &length);
    if (!stream)
        return NULL;
    snprintf(piece, sizeof piece, "%s", first);
    for (bool more = true; more; *next += more) {
        copy_card(cards, *next, card);
        more = strncmp(card, "CONTINUE ", KEYWORD_SIZE + 1) == 0 && strchr(card, '\'') && strchr(piece, '&');
        unquote(piece, more, stream);
        if (more)
            snprintf(piece, sizeof piece, "%s", strchr(card, '\''));
    }
    return fclose(stream) == 0 ? json_stringn(text, length) : NULL;
}

/* A complex number, or a value that breaks the rules, stays the text that it is. */
static json_t *read_plain(const char *text)
{
    char number[FLEN_CARD];
    char *end;

    if (!*text)
        return json_null();
    if (strcmp(text, "T") == 0 || strcmp(text, "F") == 0)
        return json_boolean(*text == 'T');

    errno = 0;
    json_int_t integer = strtoll(text, &end, 10);
    if (!*end && errno == 0)
        return json_integer(integer);

    snprintf(number, sizeof number, "%s", text);
    if (strpbrk(number, "Dd"))
        *strpbrk(number, "Dd") = 'E';
    double real = strtod(number, &end);
    return !*end && isfinite(real) ? json_real(real) : json_string(text);
}

json_t *cards_next(json_t *cards, size_t *next, struct keyword *keyword, char *comment)
{
    char card[FLEN_CARD];
    char value[FLEN_CARD] = "";
    int length = 0;
    int error = 0;

    copy_card(cards, (*next)++, card);
    *comment = '\0';
    fits_get_keyname(card, keyword->text, &length, &error);
    if (keyword_is_commentary(keyword->text))
        return json_string(card + MIN(strlen(card), KEYWORD_SIZE));

    bool is_long = strncmp(card, "HIERARCH ", KEYWORD_SIZE + 1) == 0;
    bool has_value = is_long ? strchr(card, '=') != NULL : strlen(card) > KEYWORD_SIZE && card[KEYWORD_SIZE] == '=';
    if (!has_value || length == 0 || fits_parse_value(card, value, comment, &error) > 0)
        return NULL;
    return *value == '\'' ? read_string(value, cards, next) : read_plain(value);
}

json_t *cards_values(json_t *cards)
{
    json_auto_t *values = json_object();
    char comment[FLEN_COMMENT];
    struct keyword keyword;
    int failed = !values;

    for (size_t next = 0; next < json_array_size(cards);) {
        json_auto_t *value = cards_next(cards, &next, &keyword, comment);
        bool is_line = keyword_is_commentary(keyword.text);

        if (value && !json_object_get(values, keyword.text))
            failed |= json_object_set_new(values, keyword.text, is_line ? json_array() : json_incref(value));
        if (value && is_line)
            failed |= json_array_append(json_object_get(values, keyword.text), value);
    }
    return failed ? NULL : json_incref(values);
}
