package dev.oriel.tcp;

import dev.oriel.OrielException;
import dev.oriel.settings.Setting;
import dev.oriel.transport.TransportContext;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.InterfaceAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;

/** The addresses at which this rank can be reached, and the order in which to try another's. */
final class Addresses {
    private static final int MAX_ADDRESSES = 16;

    private final List<Subnet> own;
    private final boolean loopbackOnly;

    private Addresses(List<Subnet> own, boolean loopbackOnly) {
        this.own = own;
        this.loopbackOnly = loopbackOnly;
    }

    static Addresses of(TransportContext context) throws SocketException {
        List<String> wanted = Setting.INTERFACE.in(context.settings());
        if (context.isOnOneMachine()) {
            return new Addresses(List.of(new Subnet(InetAddress.getLoopbackAddress(), 8)), true);
        }
        List<Subnet> chosen = new ArrayList<>();
        List<String> seen = new ArrayList<>();
        for (NetworkInterface device : Collections.list(NetworkInterface.getNetworkInterfaces())) {
            for (InterfaceAddress entry : device.isUp() && !device.isLoopback()
                    ? device.getInterfaceAddresses()
                    : List.<InterfaceAddress>of()) {
                // A link-local IPv6 address means nothing without the other host's name for the link.
                if (!(entry.getAddress() instanceof Inet6Address
                        && entry.getAddress().isLinkLocalAddress())) {
                    seen.add(device.getName() + " " + entry.getAddress().getHostAddress());
                    if (wanted.isEmpty() || wanted.stream().anyMatch(name -> names(name, device, entry.getAddress()))) {
                        chosen.add(new Subnet(entry.getAddress(), entry.getNetworkPrefixLength()));
                    }
                }
            }
        }
        if (chosen.isEmpty()) {
            throw new OrielException(
                    "host %s has no address for TCP%s; it has %s. Set ORIEL_INTERFACE to a name or a subnet"
                            .formatted(
                                    context.hostNameOf(context.rank()), wanted.isEmpty() ? "" : " in " + wanted, seen));
        }
        return new Addresses(chosen.stream().limit(MAX_ADDRESSES).toList(), false);
    }

    InetSocketAddress listeningAddress() {
        return loopbackOnly || own.size() == 1
                ? new InetSocketAddress(own.getFirst().address(), 0)
                : new InetSocketAddress(0);
    }

    byte[] encode(int port) {
        ByteBuffer out = ByteBuffer.allocate(Character.BYTES + own.size() * 17).putChar((char) port);
        for (Subnet subnet : own) {
            out.put((byte) subnet.address().getAddress().length)
                    .put(subnet.address().getAddress());
        }
        return Arrays.copyOf(out.array(), out.position());
    }

    /**
     * A peer's addresses, best first: those on one of our subnets, and IPv4 before IPv6. One that we have too, such as
     * a container bridge's, comes last: it leads to the peer only if that is on this host.
     */
    List<InetSocketAddress> candidates(byte[] encoded) {
        ByteBuffer in = ByteBuffer.wrap(encoded);
        int port = in.getChar();
        List<InetAddress> addresses = new ArrayList<>();
        while (in.hasRemaining()) {
            byte[] bytes = new byte[in.get()];
            in.get(bytes);
            try {
                addresses.add(InetAddress.getByAddress(bytes));
            } catch (UnknownHostException wrongLength) {
                throw new IllegalArgumentException(wrongLength);
            }
        }
        return addresses.stream()
                .sorted(Comparator.<InetAddress, Boolean>comparing(address ->
                                own.stream().anyMatch(ours -> ours.address().equals(address)))
                        .thenComparing(address -> own.stream().noneMatch(ours -> ours.contains(address)))
                        .thenComparing(address -> address instanceof Inet6Address))
                .map(address -> new InetSocketAddress(address, port))
                .toList();
    }

    private static boolean names(String name, NetworkInterface device, InetAddress address) {
        Subnet subnet = Subnet.parse(name);
        return subnet != null ? subnet.contains(address) : name.equalsIgnoreCase(device.getName());
    }
}
