package dev.oriel.data.file;

import static java.nio.ByteOrder.BIG_ENDIAN;
import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.stream.Collectors.joining;

import dev.oriel.data.common.ElementType;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.AsynchronousFileChannel;
import java.util.Arrays;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The start of a {@code .npy} file, as {@code numpy.lib.format} describes it: a magic string, a version, a length, and
 * the text of a Python dictionary.
 *
 * @param fortranOrder false for one axis, where the two orders are the same
 * @param dataOffset where the elements start
 */
record NpyHeader(ByteOrder order, boolean fortranOrder, long dataOffset) {
    private static final String MAGIC = "\u0093NUMPY";
    private static final int ALIGNMENT_BYTES = 64;
    private static final int MAX_TEXT_BYTES = 1 << 20;

    private static final Pattern TYPE = entry("descr", "(?:['\"]([<>|=]?)([^'\"]*)['\"]|\\[)");
    private static final Pattern FORTRAN_ORDER = entry("fortran_order", "(True|False)");
    private static final Pattern SHAPE = entry("shape", "\\(([^)]*)\\)");

    /** The header of an array in C order and native byte order. */
    static byte[] encode(String numpyCode, long[] shape) {
        char order = numpyCode.endsWith("1") ? '|' : ByteOrder.nativeOrder().equals(LITTLE_ENDIAN) ? '<' : '>';
        String text = "{'descr': '" + order + numpyCode + "', 'fortran_order': False, 'shape': " + tuple(shape) + ", }";
        boolean isShort = text.length() < 0xFFFF - ALIGNMENT_BYTES;
        int prefixBytes = MAGIC.length() + 2 + (isShort ? Short.BYTES : Integer.BYTES);
        text += " ".repeat(Math.floorMod(-(prefixBytes + text.length() + 1), ALIGNMENT_BYTES)) + "\n";
        ByteBuffer header = ByteBuffer.allocate(prefixBytes + text.length()).order(LITTLE_ENDIAN);
        header.put(MAGIC.getBytes(ISO_8859_1)).put((byte) (isShort ? 1 : 2)).put((byte) 0);
        if (isShort) {
            header.putShort((short) text.length());
        } else {
            header.putInt(text.length());
        }
        return header.put(text.getBytes(ISO_8859_1)).array();
    }

    /** Reads a header, and throws unless the file holds a whole array of this type and shape. */
    static NpyHeader read(AsynchronousFileChannel file, ElementType type, long[] shape) throws IOException {
        ByteBuffer prefix = bytesAt(file, 0, (int) Math.min(file.size(), 12)).order(LITTLE_ENDIAN);
        if (prefix.limit() < 12 || !new String(prefix.array(), ISO_8859_1).startsWith(MAGIC)) {
            throw new IOException("it is not a .npy file. Write one array with numpy.save");
        }
        int version = Byte.toUnsignedInt(prefix.get(6));
        if (version < 1 || version > 3) {
            throw new IOException("its .npy version is " + version + ", and Oriel reads 1 to 3");
        }
        int textOffset = version == 1 ? 10 : 12;
        int textBytes = version == 1 ? Short.toUnsignedInt(prefix.getShort(8)) : prefix.getInt(8);
        if (textBytes < 0 || textBytes > MAX_TEXT_BYTES) {
            throw new IOException("its header is damaged, or longer than " + MAX_TEXT_BYTES + " bytes");
        }
        // Version 3 is in UTF-8, which matters only to the names in a structured type.
        String text = new String(bytesAt(file, textOffset, textBytes).array(), ISO_8859_1);
        NpyHeader header = parse(text, textOffset + textBytes, type, shape);
        long dataBytes = type.bytesOf(shape);
        if (file.size() - header.dataOffset < dataBytes) {
            throw new IOException("it is cut short: it has " + (file.size() - header.dataOffset) + " of the array's "
                    + dataBytes + " bytes");
        }
        return header;
    }

    /** Turns elements that were read from the file into this host's byte order. */
    void makeNative(ElementType type, MemorySegment elements) {
        if (!order.equals(ByteOrder.nativeOrder())) {
            long values = elements.byteSize() / type.value.byteSize();
            MemorySegment.copy(elements, type.value.withOrder(order), 0, elements, type.value, 0, values);
        }
    }

    private static NpyHeader parse(String text, long dataOffset, ElementType type, long[] shape) throws IOException {
        Matcher descr = find(TYPE, text);
        String code = descr.group(2);
        if (!type.numpyCode.equals(code)) {
            throw new IOException("it holds " + (code == null ? "a structured type" : "the type " + code)
                    + ", and an array of " + type + " needs " + type.numpyCode + ". Convert it with astype('"
                    + type.numpyCode + "')");
        }
        // Python 2 wrote a long as 3L.
        String lengths = find(SHAPE, text).group(1).replaceAll("[\\sL]", "").replaceAll(",$", "");
        String found = "(" + lengths.replace(",", ", ") + (lengths.isEmpty() || lengths.contains(",") ? ")" : ",)");
        if (!found.equals(tuple(shape))) {
            throw new IOException("it holds the shape " + found + ", and the array has " + tuple(shape));
        }
        ByteOrder order = switch (descr.group(1)) {
            case "<" -> LITTLE_ENDIAN;
            case ">" -> BIG_ENDIAN;
            default -> ByteOrder.nativeOrder();
        };
        boolean fortranOrder = find(FORTRAN_ORDER, text).group(1).equals("True");
        return new NpyHeader(order, fortranOrder && shape.length > 1, dataOffset);
    }

    private static Matcher find(Pattern entry, String text) throws IOException {
        Matcher matcher = entry.matcher(text);
        if (!matcher.find()) {
            throw new IOException("its header is damaged: it must give descr, fortran_order and shape");
        }
        return matcher;
    }

    private static Pattern entry(String key, String value) {
        return Pattern.compile("['\"]" + key + "['\"]\\s*:\\s*" + value);
    }

    private static String tuple(long[] shape) {
        return Arrays.stream(shape)
                .mapToObj(Long::toString)
                .collect(joining(", ", "(", shape.length == 1 ? ",)" : ")"));
    }

    private static ByteBuffer bytesAt(AsynchronousFileChannel file, long offset, int count) throws IOException {
        ByteBuffer bytes = ByteBuffer.allocate(count);
        Disk.read(file, offset, bytes);
        return bytes;
    }
}
