package dev.oriel.bench.compare;

import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;

/** What MPJ Express's launcher does for its sockets device: it tells each of two ranks the ports of both. */
final class MpjPortExchange {
    private MpjPortExchange() {}

    /** Serves one job after another until the JVM ends, and returns its own port. */
    static int start() throws IOException {
        ServerSocket server = new ServerSocket(0, 0, InetAddress.getLoopbackAddress());
        Thread.ofVirtual().start(() -> {
            while (!server.isClosed()) {
                try (Socket first = server.accept();
                        Socket second = server.accept()) {
                    String[] ranks = new String[2];
                    read(first, ranks);
                    read(second, ranks);
                    for (Socket rank : List.of(first, second)) {
                        new DataOutputStream(rank.getOutputStream())
                                .writeUTF("#Peer Information;" + String.join(";", ranks));
                    }
                } catch (IOException e) {
                    System.err.println("compare: a job of MPJ Express broke off as it started: " + e);
                }
            }
        });
        return server.getLocalPort();
    }

    private static void read(Socket socket, String[] ranks) throws IOException {
        DataInputStream in = new DataInputStream(socket.getInputStream());
        var _ = in.readUTF();
        int writePort = in.readInt();
        int readPort = in.readInt();
        int rank = in.readInt();
        ranks[rank] = "127.0.0.1@" + readPort + "@" + writePort + "@" + rank;
    }
}
