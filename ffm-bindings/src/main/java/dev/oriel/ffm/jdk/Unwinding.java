package dev.oriel.ffm.jdk;

import java.io.IOException;
import java.io.InputStream;
import java.lang.StackWalker.StackFrame;
import java.lang.classfile.ClassFile;
import java.lang.classfile.CodeElement;
import java.lang.classfile.Instruction;
import java.lang.classfile.MethodModel;
import java.lang.classfile.attribute.CodeAttribute;
import java.lang.classfile.instruction.BranchInstruction;
import java.lang.classfile.instruction.ExceptionCatch;
import java.lang.classfile.instruction.InvokeInstruction;
import java.util.List;

/**
 * Tells whether try-with-resources is closing something because an exception is leaving its block.
 *
 * <p>Such a {@code close()} must not wait for other ranks' programs, which may be waiting for what this rank will now
 * never do. An ordinary one must wait as long as it takes, so a timeout cannot serve both. The compiler emits a
 * separate call for the exceptional path, guarded by a handler that starts with {@code addSuppressed} (JLS 14.20.3.1),
 * and this class looks for that call on the stack. It reads class files, so it is asked only after a long wait.
 *
 * <p>That shape of the bytecode is not promised, so the conformance suite's {@code UnwindingTest} checks it. Where it
 * is not found, the close counts as an ordinary one, and waits.
 */
public final class Unwinding {
    private Unwinding() {}

    /** Needs no lock. */
    public static boolean isUnderWay() {
        List<StackFrame> frames = StackWalker.getInstance(StackWalker.Option.RETAIN_CLASS_REFERENCE)
                .walk(stack -> stack.toList());
        for (int i = 1; i < frames.size(); i++) {
            if (frames.get(i - 1).getMethodName().equals("close") && suppressesExceptions(frames.get(i))) {
                return true;
            }
        }
        return false;
    }

    private static boolean suppressesExceptions(StackFrame caller) {
        String resource = "/" + caller.getClassName().replace('.', '/') + ".class";
        try (InputStream classFile = caller.getDeclaringClass().getResourceAsStream(resource)) {
            if (classFile == null) {
                return false;
            }
            for (MethodModel method :
                    ClassFile.of().parse(classFile.readAllBytes()).methods()) {
                if (method.methodName().equalsString(caller.getMethodName())
                        && method.methodType().equalsString(caller.getDescriptor())
                        && method.code().orElse(null) instanceof CodeAttribute code) {
                    return suppressesExceptions(code, caller.getByteCodeIndex());
                }
            }
        } catch (IOException | IllegalArgumentException unreadable) {
            // Then the close counts as ordinary, and logs what it waits for.
        }
        return false;
    }

    private static boolean suppressesExceptions(CodeAttribute code, int callIndex) {
        // The table lists inner handlers first.
        for (ExceptionCatch handler : code.exceptionHandlers()) {
            if (code.labelToBci(handler.tryStart()) <= callIndex && callIndex < code.labelToBci(handler.tryEnd())) {
                return firstCallFrom(code, code.labelToBci(handler.handler())).equals("addSuppressed");
            }
        }
        return false;
    }

    private static String firstCallFrom(CodeAttribute code, int startIndex) {
        int index = 0;
        for (CodeElement element : code) {
            if (element instanceof Instruction instruction) {
                if (index >= startIndex && instruction instanceof InvokeInstruction call) {
                    return call.name().stringValue();
                }
                // A program's own handler may suppress too, as when it closes a list, but it first tests something.
                if (index >= startIndex && instruction instanceof BranchInstruction) {
                    break;
                }
                index += instruction.sizeInBytes();
            }
        }
        return "";
    }
}
