/* Cuts the text of an expression into tokens. A quote within quotes is written twice. */
#include "tokens.h"

#include <errno.h>
#include <strings.h>

#define DIGITS "0123456789"
#define NO_BREAK_SPACE "\xc2\xa0"

static bool is_digit(char byte)
{
    return byte >= '0' && byte <= '9';
}

static bool is_letter(char byte)
{
    return (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z') || byte == '_' || byte & 0x80;
}

static bool is_no_break_space(const char *text)
{
    return strncmp(text, NO_BREAK_SPACE, strlen(NO_BREAK_SPACE)) == 0;
}

static bool continues_word(const char *text)
{
    return (is_letter(*text) && !is_no_break_space(text)) || is_digit(*text) || *text == '.';
}

static struct token fault(const char *text, const char *reason)
{
    return (struct token){TOKEN_FAULT, text, .fault = reason};
}

static struct token read_number(const char *text)
{
    bool hexadecimal = text[0] == '0' && (text[1] == 'x' || text[1] == 'X');
    char after = text[strspn(text, DIGITS)];
    struct token token = {TOKEN_NUMBER, text, .kind = KIND_UNSIGNED};
    char *end;

    errno = 0;
    token.value.natural = strtoull(text, &end, hexadecimal ? 16 : 10);
    if (errno == ERANGE || after == '.' || after == 'e' || after == 'E') {
        token.kind = KIND_REAL;
        token.value.real = number_parse(text, &end);
    }
    token.length = (size_t)(end - text);
    return continues_word(end) ? fault(text, "this is no number; a name that starts with a digit goes in `backticks`")
                               : token;
}

static struct token read_quoted(const char *text)
{
    const char *end = strchr(text + 1, *text);

    while (end && end[1] == *text)
        end = strchr(end + 2, *text);
    if (!end)
        return fault(text, "this quote is never closed");
    return (struct token){*text == '`' ? TOKEN_NAME : TOKEN_TEXT, text, (size_t)(end + 1 - text)};
}

static struct token read_symbol(const char *text)
{
    static const char *const pairs[] = {"&&", "||", "==", "!=", "<=", ">=", "<<", ">>", "**", "//"};

    for (size_t i = 0; i < SHORE_COUNT(pairs); i++) {
        if (strncmp(text, pairs[i], 2) == 0)
            return (struct token){TOKEN_SYMBOL, text, 2};
    }
    if (strchr("+-*/%&|^~!<>()[],", *text))
        return (struct token){TOKEN_SYMBOL, text, 1};
    return fault(text, *text == '=' ? "equality is written ==" : "this character has no meaning");
}

struct token token_read(const char *text)
{
    for (text += strspn(text, " \t\r\n"); is_no_break_space(text); text += strspn(text, " \t\r\n"))
        text += strlen(NO_BREAK_SPACE);

    if (!*text)
        return (struct token){TOKEN_END, text};
    if (is_digit(*text) || (*text == '.' && is_digit(text[1])))
        return read_number(text);
    if (strchr("'\"`", *text))
        return read_quoted(text);
    if (!is_letter(*text))
        return read_symbol(text);

    struct token word = {TOKEN_WORD, text};
    while (continues_word(text + word.length))
        word.length++;
    return word;
}

bool token_is(const struct token *token, const char *text)
{
    return (token->type == TOKEN_SYMBOL || token->type == TOKEN_WORD) && strlen(text) == token->length &&
           strncasecmp(token->start, text, token->length) == 0;
}

size_t token_content(const struct token *token, char *content)
{
    bool quoted = token->type != TOKEN_WORD;
    size_t length = 0;

    for (size_t i = quoted; i < token->length - quoted; i++) {
        content[length++] = token->start[i];
        i += quoted && token->start[i] == token->start[0];
    }
    return length;
}
