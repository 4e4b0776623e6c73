/**
 * What Oriel needs of the JDK beyond its ordinary API. Each assumption that the JDK does not promise lies in one class,
 * whose comment names the test that fails on a JDK which breaks it, and says what Oriel would lose. {@code Arenas},
 * {@code ConfinedViews} and {@code Segments} assume nothing that is not promised. The one assumption outside this
 * package is the launcher's {@code VectorModule}, which {@code VectorModuleTest} checks.
 */
@NullMarked
package dev.oriel.ffm.jdk;

import org.jspecify.annotations.NullMarked;
