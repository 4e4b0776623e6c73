package dev.oriel.conformance;

import dev.oriel.Communicator;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import org.junit.platform.commons.support.ReflectionSupport;

/**
 * A program that runs the {@link OnEveryTransport} methods of some classes one after another, so that one job of real
 * processes serves for many tests. It takes the methods that are declared for every fabric and for the job's size,
 * with no settings. They must not share Java objects between ranks, or close or revoke the world.
 *
 * @param classNames below this package, separated by commas
 */
record SuiteMethods(String classNames) implements RankProgram {
    @Override
    public void run(Communicator world) throws ClassNotFoundException {
        for (String name : classNames.split(",", -1)) {
            Class<?> type = Class.forName(getClass().getPackageName() + "." + name);
            List<Method> methods = Arrays.stream(type.getDeclaredMethods())
                    .filter(method -> suits(method.getAnnotation(OnEveryTransport.class), world.size()))
                    .sorted(Comparator.comparing(Method::getName))
                    .toList();
            if (methods.isEmpty()) {
                throw new AssertionError(name + " has no test for " + world.size() + " ranks");
            }
            for (Method method : methods) {
                ReflectionSupport.invokeMethod(method, ReflectionSupport.newInstance(type), world);
                world.barrier();
            }
        }
    }

    private static boolean suits(OnEveryTransport test, int size) {
        return test != null
                && test.fabrics().length == Fabric.values().length
                && test.settings().length == 0
                && Arrays.stream(test.ranks()).anyMatch(ranks -> ranks == size);
    }
}
