package dev.oriel.launcher;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.oriel.ffm.libc.UnixSocket;
import dev.oriel.ffm.pmi.PmiChannel;
import java.io.EOFException;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(60)
class PmiServerTest {
    private static PmiServer serverOfOneRank(long process) {
        PmiServer server = new PmiServer(1, new PmiStore(1), (_, _) -> {}, (_, _) -> {});
        server.start(Map.of(process, 0), _ -> {});
        return server;
    }

    @Test
    void aProcessThatIsNoRankGetsNoAnswer() {
        try (UnixSocket socket = UnixSocket.connect(serverOfOneRank(-1).socketName())) {
            assertEquals(0, socket.receive(1).length);
        }
    }

    @Property(seed = "3", tries = 100)
    void damagedRequestsAreAnsweredOrEndTheConnection(@ForAll long seed) {
        Random random = new Random(seed);
        String socketName = serverOfOneRank(ProcessHandle.current().pid()).socketName();
        try (UnixSocket socket = UnixSocket.connect(socketName)) {
            PmiChannel channel = PmiChannel.over(socket);
            for (String request : List.of("cmd=init", "cmd=put key=k value=v", "cmd=barrier_in", "cmd=get key=k")) {
                char[] damaged = request.toCharArray();
                damaged[random.nextInt(damaged.length)] = " =k\0\u00ff".charAt(random.nextInt(5));
                channel.write(random.nextBoolean() ? request : new String(damaged));
                assertTrue(channel.read().command().matches("response_to_init|put_result|barrier_out|get_result"));
            }
        } catch (IOException e) {
            assertInstanceOf(EOFException.class, e);
        }
    }
}
