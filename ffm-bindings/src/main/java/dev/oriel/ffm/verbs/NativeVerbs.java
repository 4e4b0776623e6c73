package dev.oriel.ffm.verbs;

import static dev.oriel.ffm.verbs.generated.libibverbs.ibv_close_device;
import static dev.oriel.ffm.verbs.generated.libibverbs.ibv_free_device_list;
import static dev.oriel.ffm.verbs.generated.libibverbs.ibv_get_device_list$address;
import static dev.oriel.ffm.verbs.generated.libibverbs.ibv_get_device_list$descriptor;
import static dev.oriel.ffm.verbs.generated.libibverbs.ibv_get_device_name;
import static dev.oriel.ffm.verbs.generated.libibverbs.ibv_open_device$address;
import static dev.oriel.ffm.verbs.generated.libibverbs.ibv_open_device$descriptor;
import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.oriel.ffm.libc.Errno;
import dev.oriel.ffm.libc.Libc;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;

/** The devices of this host, through libibverbs, which is not loaded unless the kernel has a device. */
@SuppressWarnings("restricted")
public final class NativeVerbs implements Verbs {
    private static final int RLIMIT_MEMLOCK = 8;
    private static final String NEWEST_FUNCTION = "_ibv_query_gid_ex";

    public static boolean kernelHasDevices() {
        String[] devices = Path.of("/sys/class/infiniband").toFile().list();
        return devices != null && devices.length > 0;
    }

    /** Call this before a generated class is used, whose initialiser fails for ever on a missing or old library. */
    public static boolean hasLibrary() {
        try {
            // An automatic arena would unload the library under the drivers that it has loaded.
            return SymbolLookup.libraryLookup("libibverbs.so.1", Arena.global())
                    .find(NEWEST_FUNCTION)
                    .isPresent();
        } catch (IllegalArgumentException missing) {
            return false;
        }
    }

    @Override
    public List<String> deviceNames() {
        return kernelHasDevices() && hasLibrary() ? withDevices(devices -> List.copyOf(devices.keySet())) : List.of();
    }

    @Override
    public Device describe(String name) {
        MemorySegment context = openDevice(name);
        try (Arena arena = Arena.ofConfined()) {
            return new DeviceQuery(context, arena).device(name);
        } finally {
            ibv_close_device(context);
        }
    }

    @Override
    public Nic open(String name, int completions, int receives) {
        return NativeNic.open(openDevice(name), completions, receives);
    }

    @Override
    public long lockableBytes() {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment softAndHard = arena.allocate(JAVA_LONG, 2);
            Libc.callInt("getrlimit", RLIMIT_MEMLOCK, softAndHard.address());
            long soft = softAndHard.get(JAVA_LONG, 0);
            return soft < 0 ? Long.MAX_VALUE : soft;
        }
    }

    private static MemorySegment openDevice(String name) {
        return withDevices(devices -> {
            MemorySegment device = devices.get(name);
            if (device == null) {
                throw new Errno("ibv_open_device", Calls.ENODEV);
            }
            return Calls.create("ibv_open_device", ibv_open_device$address(), ibv_open_device$descriptor(), device);
        });
    }

    private static <T> T withDevices(Function<Map<String, MemorySegment>, T> use) {
        MemorySegment list = Calls.create(
                "ibv_get_device_list",
                ibv_get_device_list$address(),
                ibv_get_device_list$descriptor(),
                MemorySegment.NULL);
        try {
            Map<String, MemorySegment> devices = new TreeMap<>();
            for (int i = 0; list.getAtIndex(ADDRESS, i).address() != 0; i++) {
                MemorySegment device = list.getAtIndex(ADDRESS, i);
                devices.put(ibv_get_device_name(device).getString(0), device);
            }
            return use.apply(devices);
        } finally {
            ibv_free_device_list(list);
        }
    }
}
