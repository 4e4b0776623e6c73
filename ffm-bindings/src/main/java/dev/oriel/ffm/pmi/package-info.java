/** A rank's connection to the launcher that started it, by PMI-1 or PMIx. */
@NullMarked
package dev.oriel.ffm.pmi;

import org.jspecify.annotations.NullMarked;
