/* Messages as docs/protocol.md has them: a header in JSON, then perhaps a text in JSON, then perhaps cells. */
#ifndef SHORE_CORE_NETWORK_WIRE_H
#define SHORE_CORE_NETWORK_WIRE_H

#include <shore/builtin/wire.h>
#include <shore/network.h>

enum {
    WIRE_LONGEST_HEADER = 4096,
    WIRE_DEPTH = 4, /* pieces under way in one task */
    WIRE_MOST_RUNS = 4096
};

/* The most cells that a task or a reply carries along. */
#define WIRE_INLINE SHORE_KIB(256)

/* The most shared memory that one task uses. */
#define WIRE_LARGEST_AREA SHORE_MIB(8)

/* Seconds for which either side bears the other's silence, however short the task's timeout. */
#define WIRE_LEAST_PATIENCE 1.0

/* A message that has arrived. */
struct letter {
    const shore_message_network *network;
    shore_message message;
    json_t *header;
    const char *type;
    uint64_t id;
    uint64_t text_size;
    uint64_t size; /* of the payload, which the text starts */
};

#define AUTO_LETTER __attribute__((cleanup(letter_close))) struct letter

/* Reads the header of letter->message. Even if that fails, the id is set where it can be. */
shore_status letter_open(struct letter *letter);
/* Leaves it empty. */
void letter_close(struct letter *letter);

static inline bool letter_is(const struct letter *letter, const char *type)
{
    return letter->type && strcmp(letter->type, type) == 0;
}

/* Hands the letter over, and leaves it empty. */
static inline struct letter letter_take(struct letter *letter)
{
    struct letter taken = *letter;

    *letter = (struct letter){0};
    return taken;
}

struct text_measure {
    uint64_t cost; /* the most memory that letter_read_text could need */
    int64_t depth;
};

struct text_measure letter_measure_text(const struct letter *letter);

/* A new object, which is empty if there is no text. */
shore_status letter_read_text(const struct letter *letter, json_t **text);

/* A message to be sent. Its parts point into it. */
struct envelope {
    char header[WIRE_LONGEST_HEADER];
    shore_bytes parts[3];
};

/* A new header. NULL if memory ran out, which later steps report. */
json_t *wire_header(const char *type, uint64_t id);

/* `text` may be NULL. It and the attachment must outlive the envelope. */
shore_status wire_seal(struct envelope *envelope, json_t *header, const char *text, shore_bytes attachment);

/* These return nonzero if memory ran out. */
int wire_set_count(json_t *object, const char *key, uint64_t count);
int wire_set_pair(json_t *object, const char *key, uint64_t first, uint64_t second);

/* False unless the values are whole numbers from 0 to 2^62. */
bool wire_read_count(json_t *value, uint64_t *count);
bool wire_read_pair(json_t *list, uint64_t *first, uint64_t *second);

/* Sets the datatype and shape of the cells from those keys of the object. */
shore_status wire_read_layout(json_t *object, shore_cells *cells);

#endif
