package dev.oriel.ffm.verbs;

import static dev.oriel.ffm.verbs.generated.libibverbs._ibv_query_gid_ex;
import static dev.oriel.ffm.verbs.generated.libibverbs.ibv_port_state_str;
import static dev.oriel.ffm.verbs.generated.libibverbs.ibv_query_device;
import static dev.oriel.ffm.verbs.generated.libibverbs.ibv_query_pkey;
import static dev.oriel.ffm.verbs.generated.libibverbs.ibv_query_port;
import static dev.oriel.ffm.verbs.generated.verbs_h.IBV_ATOMIC_NONE;
import static dev.oriel.ffm.verbs.generated.verbs_h.IBV_GID_TYPE_ROCE_V1;
import static dev.oriel.ffm.verbs.generated.verbs_h.IBV_GID_TYPE_ROCE_V2;
import static dev.oriel.ffm.verbs.generated.verbs_h.IBV_LINK_LAYER_ETHERNET;
import static dev.oriel.ffm.verbs.generated.verbs_h.IBV_PORT_ACTIVE;
import static dev.oriel.ffm.verbs.generated.verbs_h.IBV_QPF_GRH_REQUIRED;
import static java.lang.foreign.ValueLayout.JAVA_CHAR;

import dev.oriel.ffm.verbs.generated.ibv_device_attr;
import dev.oriel.ffm.verbs.generated.ibv_gid_entry;
import dev.oriel.ffm.verbs.generated.ibv_port_attr;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** Reads the attributes and tables of an open device. */
record DeviceQuery(MemorySegment context, Arena arena) {
    Device device(String name) {
        MemorySegment attributes = attributes();
        int gather = ibv_device_attr.max_sge(attributes);
        int scatter = ibv_device_attr.max_sge_rd(attributes);
        return new Device(
                name,
                ibv_device_attr.max_cqe(attributes),
                Math.max(1, Math.min(gather, scatter)),
                Math.min(ibv_device_attr.max_qp_rd_atom(attributes), ibv_device_attr.max_qp_init_rd_atom(attributes)),
                hasAtomics(),
                IntStream.rangeClosed(1, Byte.toUnsignedInt(ibv_device_attr.phys_port_cnt(attributes)))
                        .mapToObj(this::port)
                        .toList());
    }

    boolean hasAtomics() {
        return ibv_device_attr.atomic_cap(attributes()) != IBV_ATOMIC_NONE();
    }

    private MemorySegment attributes() {
        MemorySegment attributes = ibv_device_attr.allocate(arena);
        Calls.check("ibv_query_device", ibv_query_device(context, attributes));
        return attributes;
    }

    Port port(int number) {
        // The exported function fills an older, shorter struct, which has every field read here.
        MemorySegment port = ibv_port_attr.allocate(arena);
        Calls.check("ibv_query_port", ibv_query_port(context, (byte) number, port));
        boolean isEthernet = ibv_port_attr.link_layer(port) == IBV_LINK_LAYER_ETHERNET();
        return new Port(
                number,
                ibv_port_state_str(ibv_port_attr.state(port)).getString(0),
                ibv_port_attr.state(port) == IBV_PORT_ACTIVE(),
                isEthernet,
                Short.toUnsignedInt(ibv_port_attr.lid(port)),
                ibv_port_attr.active_mtu(port),
                Integer.toUnsignedLong(ibv_port_attr.max_msg_sz(port)),
                (ibv_port_attr.flags(port) & IBV_QPF_GRH_REQUIRED()) != 0,
                gids(number, ibv_port_attr.gid_tbl_len(port)),
                partitionKeys(number, isEthernet ? 0 : Short.toUnsignedInt(ibv_port_attr.pkey_tbl_len(port))));
    }

    private List<Gid> gids(int port, int tableLength) {
        List<Gid> gids = new ArrayList<>();
        MemorySegment entry = ibv_gid_entry.allocate(arena);
        // A path names its source GID in one byte.
        for (int index = 0; index < Math.min(tableLength, 256); index++) {
            if (_ibv_query_gid_ex(context, port, index, entry, 0, ibv_gid_entry.sizeof()) == 0) {
                ByteBuffer gid = ibv_gid_entry.gid(entry).asByteBuffer();
                gids.add(new Gid(index, typeOf(ibv_gid_entry.gid_type(entry)), gid.getLong(), gid.getLong()));
            }
        }
        return gids;
    }

    private static Gid.Type typeOf(int code) {
        if (code == IBV_GID_TYPE_ROCE_V2()) {
            return Gid.Type.ROCE_V2;
        }
        return code == IBV_GID_TYPE_ROCE_V1() ? Gid.Type.ROCE_V1 : Gid.Type.INFINIBAND;
    }

    private List<Integer> partitionKeys(int port, int tableLength) {
        List<Integer> keys = new ArrayList<>();
        MemorySegment key = arena.allocate(JAVA_CHAR);
        for (int index = 0; index < tableLength && ibv_query_pkey(context, (byte) port, index, key) == 0; index++) {
            keys.add((int) key.get(JAVA_CHAR.withOrder(ByteOrder.BIG_ENDIAN), 0));
        }
        return keys;
    }
}
