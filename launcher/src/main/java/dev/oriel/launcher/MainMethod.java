package dev.oriel.launcher;

import static java.util.Objects.requireNonNull;

import java.lang.reflect.Constructor;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Calls a main method as {@code java} would (JLS 12.1.4): static or not, with the arguments or without. */
final class MainMethod {
    private MainMethod() {}

    static void run(String className, String[] arguments) throws Throwable {
        Class<?> type = Class.forName(className, true, Thread.currentThread().getContextClassLoader());
        Method main = find(type, String[].class);
        main = main == null ? find(type) : main;
        if (main == null) {
            Console.say(className + " has no main method");
            System.exit(2);
            return;
        }
        main.setAccessible(true);
        try {
            Object receiver = Modifier.isStatic(main.getModifiers()) ? null : instanceOf(type);
            main.invoke(receiver, main.getParameterCount() == 0 ? new Object[0] : new Object[] {arguments});
        } catch (InvocationTargetException e) {
            throw requireNonNull(e.getCause());
        }
    }

    private static @Nullable Method find(Class<?> type, Class<?>... parameters) {
        List<Method> candidates = new ArrayList<>();
        for (Class<?> owner = type; owner != null; owner = owner.getSuperclass()) {
            Collections.addAll(candidates, owner.getDeclaredMethods());
        }
        Collections.addAll(candidates, type.getMethods());
        for (Method method : candidates) {
            if (method.getName().equals("main")
                    && method.getReturnType() == void.class
                    && !Modifier.isPrivate(method.getModifiers())
                    && Arrays.equals(method.getParameterTypes(), parameters)) {
                return method;
            }
        }
        return null;
    }

    private static Object instanceOf(Class<?> type) throws ReflectiveOperationException {
        Constructor<?> constructor = type.getDeclaredConstructor();
        constructor.setAccessible(true);
        return constructor.newInstance();
    }
}
