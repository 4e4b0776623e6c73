package dev.oriel.conformance;

import dev.oriel.Communicator;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.Extension;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.InvocationInterceptor;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.ParameterResolver;
import org.junit.jupiter.api.extension.ReflectiveInvocationContext;
import org.junit.jupiter.api.extension.TestTemplateInvocationContext;
import org.junit.jupiter.api.extension.TestTemplateInvocationContextProvider;
import org.junit.platform.commons.support.ReflectionSupport;

/** The JUnit extension behind {@link OnEveryTransport}. */
final class EveryTransport implements TestTemplateInvocationContextProvider {
    @Override
    public boolean supportsTestTemplate(ExtensionContext context) {
        return context.getRequiredTestMethod().isAnnotationPresent(OnEveryTransport.class);
    }

    /** A test may be for none of the selected fabrics. */
    @Override
    public boolean mayReturnZeroTestTemplateInvocationContexts(ExtensionContext context) {
        return true;
    }

    @Override
    public Stream<TestTemplateInvocationContext> provideTestTemplateInvocationContexts(ExtensionContext context) {
        OnEveryTransport test = context.getRequiredTestMethod().getAnnotation(OnEveryTransport.class);
        return Arrays.stream(test.fabrics())
                .filter(Fabric.selected()::contains)
                .flatMap(fabric -> sizes(test, fabric).stream().map(ranks -> new OneJob(job(test, fabric, ranks))));
    }

    /** A slow machine runs one size: the smallest that uses every route of the fabric, or else the largest. */
    private static List<Integer> sizes(OnEveryTransport test, Fabric fabric) {
        List<Integer> sizes = Arrays.stream(test.ranks())
                .filter(fabric::suits)
                .sorted()
                .boxed()
                .toList();
        if (!Scale.isSlow() || sizes.isEmpty()) {
            return sizes;
        }
        int enough = fabric == Fabric.MIXED ? 4 : 2;
        return List.of(
                sizes.stream().filter(ranks -> ranks >= enough).findFirst().orElse(sizes.getLast()));
    }

    private static Job job(OnEveryTransport test, Fabric fabric, int ranks) {
        Job job = Job.on(fabric, ranks).withinSeconds(test.seconds());
        for (String setting : test.settings()) {
            String[] nameAndValue = setting.split("=", 2);
            job.with(nameAndValue[0], nameAndValue[1]);
        }
        return job;
    }

    private record OneJob(Job job) implements TestTemplateInvocationContext, ParameterResolver, InvocationInterceptor {
        @Override
        public String getDisplayName(int invocationIndex) {
            return job.toString();
        }

        @Override
        public List<Extension> getAdditionalExtensions() {
            return List.of(this);
        }

        @Override
        public boolean supportsParameter(ParameterContext parameter, ExtensionContext context) {
            return parameter.getParameter().getType() == Communicator.class;
        }

        /** JUnit's own call is skipped, so it needs no world. */
        @Override
        public Object resolveParameter(ParameterContext parameter, ExtensionContext context) {
            return null;
        }

        @Override
        public void interceptTestTemplateMethod(
                Invocation<Void> invocation, ReflectiveInvocationContext<Method> call, ExtensionContext context) {
            invocation.skip();
            Object test = context.getRequiredTestInstance();
            job.run(world -> ReflectionSupport.invokeMethod(call.getExecutable(), test, world));
        }
    }
}
