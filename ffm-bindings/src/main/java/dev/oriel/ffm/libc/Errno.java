package dev.oriel.ffm.libc;

/** A libc call failed. */
public final class Errno extends RuntimeException {
    public static final int EINTR = 4;

    public static final int ENOMEM = 12;
    public static final int EFAULT = 14;
    public static final int ENFILE = 23;
    public static final int EMFILE = 24;
    public static final int ECONNRESET = 104;
    public static final int ETIMEDOUT = 110;
    public static final int ECONNREFUSED = 111;

    private static final long serialVersionUID = 1;

    private final int code;

    public Errno(String call, int code) {
        super(call + ": " + Libc.describe(code));
        this.code = code;
    }

    public int code() {
        return code;
    }

    public boolean isOutOfDescriptors() {
        return code == EMFILE || code == ENFILE;
    }
}
