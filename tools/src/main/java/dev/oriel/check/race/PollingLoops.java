package dev.oriel.check.race;

import dev.oriel.watch.CallSites;
import java.lang.classfile.CodeElement;
import java.lang.classfile.Label;
import java.lang.classfile.instruction.BranchInstruction;
import java.lang.classfile.instruction.InvokeInstruction;
import java.lang.classfile.instruction.LabelTarget;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Finds, in bytecode, the loops that only load and call {@code Window.sync()}, as a loop that waits for a flag does.
 * Watching the run would not find them all: if the flag is already set, the loop does not repeat.
 */
final class PollingLoops {
    private PollingLoops() {}

    /** The indices of the elements of a method's code that lie in such a loop. */
    static BitSet in(List<CodeElement> code) {
        BitSet polling = new BitSet();
        Map<Label, Integer> labelsSoFar = new HashMap<>();
        for (int end = 0; end < code.size(); end++) {
            if (code.get(end) instanceof LabelTarget target) {
                labelsSoFar.put(target.label(), end);
            } else if (code.get(end) instanceof BranchInstruction branch) {
                Integer start = labelsSoFar.get(branch.target());
                if (start != null && polls(code.subList(start, end))) {
                    polling.set(start, end);
                }
            }
        }
        return polling;
    }

    private static boolean polls(List<CodeElement> loop) {
        boolean syncs = false;
        for (CodeElement element : loop) {
            if (element instanceof InvokeInstruction call) {
                String name = Rewriter.nameOf(call);
                String owner = call.owner().asInternalName();
                boolean isWindow = owner.equals("dev/oriel/Window") || owner.equals("dev/oriel/DynamicWindow");
                syncs |= isWindow && name.equals("sync");
                boolean isOriel = !CallSites.isProgram(owner.replace('/', '.')) && owner.startsWith("dev/oriel/");
                boolean isHarmless = name.equals("rank") || name.equals("local") || (isWindow && name.equals("sync"));
                if ((isOriel && !isHarmless) || (Rewriter.isAccess(call) && !name.startsWith("get"))) {
                    return false;
                }
            }
        }
        return syncs;
    }
}
