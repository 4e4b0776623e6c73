package dev.oriel;

import static com.tngtech.archunit.core.domain.JavaCall.Predicates.target;
import static com.tngtech.archunit.core.domain.properties.HasName.Predicates.nameMatching;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaCodeUnit;
import com.tngtech.archunit.core.domain.JavaFieldAccess.AccessType;
import com.tngtech.archunit.core.domain.JavaMethodCall;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import dev.oriel.progress.Engine;
import dev.oriel.progress.Section;
import dev.oriel.transport.DirectLink;
import dev.oriel.window.path.MappedPath;
import java.util.List;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
    /** From the top down. The API itself stands on the lowest. */
    private static final List<List<String>> FLOORS = List.of(
            List.of("runtime"),
            List.of("window"),
            List.of("window.lock"),
            List.of("window.epoch"),
            List.of("window.server"),
            List.of("window.path"),
            List.of("window.memory"),
            List.of("collective"),
            List.of("message"),
            List.of("group"),
            List.of("failure"),
            List.of("progress"),
            List.of("wire"),
            List.of("shm"),
            List.of("transport"),
            List.of("datatype", "settings", "spi"));

    private static final JavaClasses LIBRARY = new ClassFileImporter()
            .withImportOption(new ImportOption.DoNotIncludeTests())
            .importPackages("dev.oriel");

    @Test
    void packagesImportOnlyDownwards() {
        for (int floor = 1; floor < FLOORS.size(); floor++) {
            noClasses()
                    .that()
                    .resideInAnyPackage(packagesOf(floor, floor + 1))
                    .should()
                    .dependOnClassesThat()
                    .resideInAnyPackage(packagesOf(0, floor))
                    .check(LIBRARY);
        }
    }

    @Test
    void onlyTheStaticFactoriesOfTheApiLookUpwards() {
        noClasses()
                .that()
                .resideInAPackage("dev.oriel")
                .and()
                .doNotBelongToAnyOf(Oriel.class, Datatype.class, Request.class)
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage(packagesOf(0, FLOORS.size() - 1))
                .check(LIBRARY);
    }

    @Test
    void nothingAboveAPathAsksForItsRoute() {
        var above = noClasses()
                .that()
                .resideInAnyPackage("dev.oriel.window", "dev.oriel.window.epoch", "dev.oriel.window.server")
                // It uses the link to its own NIC, whatever the route of the origin.
                .and()
                .doNotHaveSimpleName("TargetAtomics");
        above.should()
                .dependOnClassesThat()
                .belongToAnyOf(MappedPath.class, Route.class, DirectLink.class)
                .orShould()
                .callMethodWhere(target(nameMatching("route|routeTo|sharesMemoryWith|hasNic|directLink")))
                .check(LIBRARY);
    }

    /** Any other way to take the lock or to report an error would escape the rule that {@link Section} states. */
    @Test
    void everySectionRecordsTheErrorThatEndsIt() {
        List<JavaCodeUnit> sections = LIBRARY.get(Engine.class).getMethod("lock").getCallsOfSelf().stream()
                .map(JavaMethodCall::getOrigin)
                .toList();
        assertFalse(sections.isEmpty());
        for (JavaCodeUnit section : sections) {
            assertTrue(
                    section.getTryCatchBlocks().stream()
                            .flatMap(block -> block.getCaughtThrowables().stream())
                            .anyMatch(caught -> caught.isEquivalentTo(Error.class)),
                    section + " catches no Error");
            assertTrue(
                    section.getFieldAccesses().stream()
                            .anyMatch(access -> access.getTargetOwner().isEquivalentTo(Section.class)
                                    && access.getAccessType() == AccessType.SET),
                    section + " records no failure");
        }
    }

    private static String[] packagesOf(int fromFloor, int toFloor) {
        return FLOORS.subList(fromFloor, toFloor).stream()
                .flatMap(List::stream)
                .map(name -> "dev.oriel." + name)
                .toArray(String[]::new);
    }
}
