/* What jextract reads. types.txt and functions.txt say which of its symbols are kept. */
#include <infiniband/verbs.h>
