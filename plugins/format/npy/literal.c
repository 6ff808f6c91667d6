/* Reads a Python literal by respelling it as JSON. */
#include "literal.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>

/* These two take the text at a token, and return what follows it. */
static const char *respell_string(FILE *json, const char *text, bool utf8)
{
    const char quote = *text++;

    fputc('"', json);
    for (; *text && *text != quote; text++) {
        unsigned char byte = (unsigned char)*text;
        if (byte == '\\' && text[1]) {
            text++;
            if (*text == 'x')
                fputs("\\u00", json);
            else
                fprintf(json, *text == '\'' ? "%c" : "\\%c", *text);
        } else if (byte == '"' || (byte > SCHAR_MAX && !utf8)) {
            fprintf(json, "\\u%04x", byte);
        } else {
            fputc(byte, json);
        }
    }
    fputc('"', json);
    return *text ? text + 1 : text;
}

static const char *respell_token(FILE *json, const char *text, bool utf8)
{
    switch (*text) {
    case '\'':
    case '"':
        return respell_string(json, text, utf8);
    case '(':
        fputc('[', json);
        break;
    case ')':
        fputc(']', json);
        break;
    case ',':
        if (!strchr(")]}", text[1 + strspn(text + 1, " \t\r\n")]))
            fputc(',', json);
        break;
    case 'L': /* Python 2 wrote 3L. */
        break;
    default: /* True and False differ from JSON only in case. */
        fputc(tolower((unsigned char)*text), json);
    }
    return text + 1;
}

json_t *literal_parse(const char *text, bool utf8)
{
    SHORE_AUTO_FREE char *respelled = NULL;
    size_t size = 0;

    FILE *json = open_memstream(&respelled, &size);
    if (!json)
        return NULL;
    while (*text)
        text = respell_token(json, text, utf8);
    return fclose(json) == 0 ? json_loadb(respelled, size, 0, NULL) : NULL;
}
