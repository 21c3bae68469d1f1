/* Substring search in bzip2 data without full decompression. */
#pragma once

#include "../engine.h"

/* Returns false only if the decompressed `data` does not contain the `length` bytes of `word`.
 * bzip2 inserts a repeat count after four equal bytes, so `word` must not continue past the end of
 * such a run. */
bool bzip2_can_contain(const uint8_t *data, size_t bytes, const uint8_t *word, size_t length);
