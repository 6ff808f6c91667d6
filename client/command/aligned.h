/* Lines of cells, printed in aligned columns. */
#ifndef SHORE_COMMAND_ALIGNED_H
#define SHORE_COMMAND_ALIGNED_H

#include "command.h"

/* `lines` is a list of lists of strings, headings first. `alignments` has `<` or `>` for each column. With no line
 * besides the headings nothing is printed, not even the title. */
void aligned_print(const char *title, const char *alignments, json_t *lines);

#endif
