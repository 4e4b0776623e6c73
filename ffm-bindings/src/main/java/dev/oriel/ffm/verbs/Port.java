package dev.oriel.ffm.verbs;

import java.util.List;

/**
 * A device's port.
 *
 * @param mtu the active MTU, as an {@code enum ibv_mtu}
 * @param gids the entries in use; the table has holes
 * @param partitionKeys the P_Key table, in host order; empty on Ethernet
 */
public record Port(
        int number,
        String state,
        boolean isActive,
        boolean isEthernet,
        int lid,
        int mtu,
        long maxMessageBytes,
        boolean needsGlobalRoute,
        List<Gid> gids,
        List<Integer> partitionKeys) {

    public int mtuBytes() {
        return 128 << mtu;
    }
}
