package dev.oriel.rdma;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import com.sun.management.ThreadMXBean;
import dev.oriel.ffm.verbs.NativeVerbs;
import dev.oriel.transport.Receiver;
import dev.oriel.transport.TransportProvider;
import java.lang.foreign.MemorySegment;
import java.lang.management.ManagementFactory;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The contract on this host's device. scripts/checks/rdma-suite runs it on Soft-RoCE. */
@Tag("essential")
class RealNicTest extends LinkContract {
    @Override
    TransportProvider provider() {
        assumeFalse(new NativeVerbs().deviceNames().isEmpty(), "needs an RDMA device");
        return new RdmaProvider();
    }

    @Test
    void nothingIsAllocatedInSteadyState() {
        Rig.Exposed local = rig.expose(0, 1_024);
        Rig.Exposed target = rig.expose(1, 1_024);
        MemorySegment heap = noise(1_024);
        Receiver deaf = new DeafReceiver();
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        long fewestBytes = Long.MAX_VALUE;
        // The JDK allocates while it links and specialises method handles, so the best batch counts.
        for (int batch = 0; batch < 20 && fewestBytes > 0; batch++) {
            long before = threads.getCurrentThreadAllocatedBytes();
            for (int i = 0; i < 100; i++) {
                link.tryWrite(heap, 0, 8, target.address(), target.rkey());
                link.tryWrite(heap, 0, 1_024, target.address(), target.rkey());
                link.tryWrite(local.memory(), 0, 1_024, target.address(), target.rkey());
                link.tryRead(heap, 0, 512, target.address(), target.rkey(), Rig.NO_OWNER);
                link.tryFetchAdd(target.address(), target.rkey(), 1, local.memory());
                Rig.trySend(link, 1, 1);
                link.tryFlush();
                while (link.completed() < link.posted()) {
                    rig.end(0).transport.poll(deaf);
                    rig.end(1).transport.poll(deaf);
                }
            }
            fewestBytes = Math.min(fewestBytes, threads.getCurrentThreadAllocatedBytes() - before);
        }
        assertEquals(0, fewestBytes);
    }
}
