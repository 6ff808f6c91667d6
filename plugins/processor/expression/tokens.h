/* Cuts the text of an expression into tokens. */
#ifndef SHORE_EXPRESSION_TOKENS_H
#define SHORE_EXPRESSION_TOKENS_H

#include "../common/numbers.h"

enum token_type {
    TOKEN_END,
    TOKEN_NUMBER,
    TOKEN_WORD,
    TOKEN_SYMBOL,
    TOKEN_TEXT, /* in single or double quotes */
    TOKEN_NAME, /* in backticks */
    TOKEN_FAULT
};

struct token {
    enum token_type type;
    const char *start;
    size_t length;
    enum kind kind; /* of a number */
    number value;
    const char *fault;
};

/* The first token at or after `text`. */
struct token token_read(const char *text);

/* Whether it is this symbol or, in any case, this word. */
bool token_is(const struct token *token, const char *text);

/* Writes what a word or a token in quotes stands for, which is no longer, and returns its length. */
size_t token_content(const struct token *token, char *content);

#endif
