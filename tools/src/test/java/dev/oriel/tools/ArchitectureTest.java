package dev.oriel.tools;

import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import dev.oriel.watch.CallSites;
import java.util.List;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
    private static final JavaClasses LIBRARY = new ClassFileImporter()
            .withImportOption(new ImportOption.DoNotIncludeTests())
            .importPackages("dev.oriel");

    @Test
    void theToolsPackagesFormNoCycle() {
        slices().matching("dev.oriel.(**)")
                .should()
                .beFreeOfCycles()
                .check(LIBRARY.that(resideInAnyPackage("..tools", "..check..", "..profile", "..watch")));
    }

    /** Otherwise a report would name a line of the library, and the agent would rewrite the library's accesses. */
    @Test
    void noPackageOfTheLibraryIsTakenForTheProgram() {
        assertTrue(LIBRARY.contain("dev.oriel.Window"));
        assertEquals(
                List.of(),
                LIBRARY.stream()
                        .filter(type -> CallSites.isProgram(type.getName()))
                        .map(JavaClass::getPackageName)
                        .distinct()
                        .toList());
    }
}
