package dev.oriel.check.race;

import dev.oriel.watch.CallSites;
import java.lang.classfile.Attributes;
import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassModel;
import java.lang.classfile.ClassTransform;
import java.lang.classfile.CodeBuilder;
import java.lang.classfile.CodeElement;
import java.lang.classfile.CodeModel;
import java.lang.classfile.MethodModel;
import java.lang.classfile.Opcode;
import java.lang.classfile.attribute.StackMapTableAttribute;
import java.lang.classfile.instruction.InvokeInstruction;
import java.lang.classfile.instruction.LineNumber;
import java.lang.constant.ClassDesc;
import java.lang.constant.ConstantDescs;
import java.lang.constant.DirectMethodHandleDesc;
import java.lang.constant.DynamicCallSiteDesc;
import java.lang.constant.MethodTypeDesc;
import java.lang.foreign.MemorySegment;
import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.security.ProtectionDomain;
import java.util.BitSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A Java agent that lets {@code --check} see a program's own loads and stores. As a class loads, each call of an
 * accessor of {@link MemorySegment} is replaced by an {@code invokedynamic} that {@link AccessHooks} links. That takes
 * and returns the same values, so the method's stack map frames stay valid. The manifest of {@code oriel-rma.jar} names
 * this class.
 */
public final class Rewriter implements ClassFileTransformer {
    private static final ClassDesc SEGMENT = ClassDesc.of(MemorySegment.class.getName());
    private static final ClassDesc VAR_HANDLE = ConstantDescs.CD_VarHandle;
    private static final Set<String> ACCESSORS =
            Set.of("get", "set", "getAtIndex", "setAtIndex", "fill", "toArray", "copyFrom", "copy");
    private static final Pattern ORDERING =
            Pattern.compile("[gs]et(Volatile|Acquire|Release|Opaque)|(getAnd|compareAnd|weakCompareAnd).*");
    private static final ClassDesc HOOKS = ClassDesc.of(AccessHooks.class.getName());
    private static final DirectMethodHandleDesc LINK_ACCESS = ConstantDescs.ofCallsiteBootstrap(
            HOOKS, "linkAccess", ConstantDescs.CD_CallSite, ConstantDescs.CD_String, ConstantDescs.CD_int);
    private static final DirectMethodHandleDesc LINK_ORDERED =
            ConstantDescs.ofCallsiteBootstrap(HOOKS, "linkOrdered", ConstantDescs.CD_CallSite);

    private Rewriter() {}

    public static void premain(@Nullable String options, Instrumentation instrumentation) {
        // Load CallSites now. If it loaded during a transformation, it would itself be passed to this transformer.
        var _ = CallSites.isProgram("");
        instrumentation.addTransformer(new Rewriter());
        AccessHooks.areInstalled = true;
    }

    @Override
    public byte @Nullable [] transform(
            @Nullable ClassLoader loader,
            @Nullable String name,
            @Nullable Class<?> redefined,
            @Nullable ProtectionDomain domain,
            byte[] bytes) {
        boolean seesHooks = Stream.iterate(loader, Objects::nonNull, ClassLoader::getParent)
                .anyMatch(AccessHooks.class.getClassLoader()::equals);
        return seesHooks && name != null && CallSites.isProgram(name.replace('/', '.')) ? rewrite(bytes) : null;
    }

    private static byte @Nullable [] rewrite(byte[] bytes) {
        // Recomputing the stack map frames would load the classes that they name, so the old frames are copied.
        ClassFile files = ClassFile.of(ClassFile.StackMapsOption.DROP_STACK_MAPS);
        ClassModel model = files.parse(bytes);
        String file = model.findAttribute(Attributes.sourceFile())
                .map(source -> source.sourceFile().stringValue())
                .orElse(model.thisClass().asInternalName());
        if (model.methods().stream().noneMatch(Rewriter::hasAccesses)) {
            return null;
        }
        return files.transformClass(
                model, ClassTransform.transformingMethods(Rewriter::hasAccesses, (method, element) -> {
                    if (element instanceof CodeModel code) {
                        method.withCode(builder -> rewrite(code, file, builder));
                    } else {
                        method.with(element);
                    }
                }));
    }

    private static void rewrite(CodeModel code, String file, CodeBuilder builder) {
        List<CodeElement> elements = code.elementList();
        BitSet polling = PollingLoops.in(elements);
        int line = -1;
        for (int i = 0; i < elements.size(); i++) {
            CodeElement element = elements.get(i);
            line = element instanceof LineNumber number ? number.line() : line;
            if (element instanceof InvokeInstruction call && isAccess(call)) {
                builder.invokedynamic(DynamicCallSiteDesc.of(
                        LINK_ACCESS, nameOf(call), typeOf(call), file + ":" + line, polling.get(i) ? 1 : 0));
            } else if (element instanceof InvokeInstruction call && isOrdered(call)) {
                builder.invokedynamic(DynamicCallSiteDesc.of(LINK_ORDERED, nameOf(call), typeOf(call)));
            } else {
                builder.with(element);
            }
        }
        code.findAttribute(Attributes.stackMapTable())
                .ifPresent(frames -> builder.with(StackMapTableAttribute.of(frames.entries())));
    }

    private static boolean hasAccesses(MethodModel method) {
        return method.code().stream()
                .flatMap(CodeModel::elementStream)
                .anyMatch(element -> element instanceof InvokeInstruction call && (isAccess(call) || isOrdered(call)));
    }

    static boolean isAccess(InvokeInstruction call) {
        return call.owner().asSymbol().equals(SEGMENT) && ACCESSORS.contains(nameOf(call));
    }

    private static boolean isOrdered(InvokeInstruction call) {
        return call.owner().asSymbol().equals(VAR_HANDLE)
                && ORDERING.matcher(nameOf(call)).matches()
                && call.typeSymbol().parameterCount() > 0
                && call.typeSymbol().parameterType(0).equals(SEGMENT);
    }

    static String nameOf(InvokeInstruction call) {
        return call.name().stringValue();
    }

    private static MethodTypeDesc typeOf(InvokeInstruction call) {
        return call.opcode() == Opcode.INVOKESTATIC
                ? call.typeSymbol()
                : call.typeSymbol().insertParameterTypes(0, call.owner().asSymbol());
    }
}
