/** Every setting's name, default and syntax, declared once. */
@NullMarked
package dev.oriel.settings;

import org.jspecify.annotations.NullMarked;
