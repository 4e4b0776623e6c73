package dev.oriel.data.file;

/**
 * Lets ranks that each saw one range of a file compute the CRC-32 of all of it. The checksum is linear: it is the
 * exclusive or of the ranges' checksums, each multiplied by x to the power of the number of bits that follow it, modulo
 * the CRC's polynomial.
 */
final class Checksums {
    /** As in a CRC-32, the highest bit stands for x^0. */
    private static final int POLYNOMIAL = 0xEDB88320;

    private static final int X_TO_THE_8 = 1 << 23;

    private Checksums() {}

    /** Returns what a range with this checksum adds to that of the file. */
    static long shareOf(long crc, long bytesAfter) {
        int share = (int) crc;
        for (int power = X_TO_THE_8; bytesAfter > 0; bytesAfter >>= 1, power = multiply(power, power)) {
            if ((bytesAfter & 1) != 0) {
                share = multiply(share, power);
            }
        }
        return Integer.toUnsignedLong(share);
    }

    private static int multiply(int a, int b) {
        int product = 0;
        for (; a != 0; a <<= 1) {
            product ^= a < 0 ? b : 0;
            b = (b >>> 1) ^ ((b & 1) != 0 ? POLYNOMIAL : 0);
        }
        return product;
    }
}
