/* A kernel's names and file names are in its library, which the program may unload. What outlives
 * a call keeps these copies instead. */
#ifndef BASE_NAMES_H
#define BASE_NAMES_H

/* The one copy of that text, which lasts. NULL for NULL, and "" if there is no memory. */
const char *name_kept(const char *text);

#endif
