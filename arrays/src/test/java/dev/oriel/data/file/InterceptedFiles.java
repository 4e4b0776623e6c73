package dev.oriel.data.file;

import java.io.IOException;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.net.URI;
import java.nio.channels.AsynchronousFileChannel;
import java.nio.channels.FileChannel;
import java.nio.channels.SeekableByteChannel;
import java.nio.file.AccessMode;
import java.nio.file.CopyOption;
import java.nio.file.DirectoryStream;
import java.nio.file.FileStore;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.OpenOption;
import java.nio.file.Path;
import java.nio.file.PathMatcher;
import java.nio.file.WatchService;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.FileAttributeView;
import java.nio.file.attribute.UserPrincipalLookupService;
import java.nio.file.spi.FileSystemProvider;
import java.util.Arrays;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ExecutorService;

/** A view of the real file system in which a test decides when each operation runs, and how often. */
public final class InterceptedFiles extends FileSystemProvider {
    public enum Kind {
        OPEN,
        STAT,
        LIST,
        MKDIR,
        DELETE,
        RENAME;

        public boolean changesNames() {
            return this == MKDIR || this == DELETE || this == RENAME;
        }
    }

    public interface Operation {
        Object on(Path path) throws IOException;
    }

    public interface Interceptor {
        /** Takes the real path, which for a rename is the source. */
        Object run(Kind kind, Path path, Operation operation) throws IOException;
    }

    private final Interceptor interceptor;
    private final FileSystem system = new View();

    private InterceptedFiles(Interceptor interceptor) {
        this.interceptor = interceptor;
    }

    /** Returns a path whose operations are intercepted, as are those of all paths made from it. */
    public static Path of(Path real, Interceptor interceptor) {
        return new InterceptedFiles(interceptor).wrap(real);
    }

    @Override
    public FileChannel newFileChannel(Path path, Set<? extends OpenOption> options, FileAttribute<?>... attributes)
            throws IOException {
        return (FileChannel) interceptor.run(Kind.OPEN, real(path), at -> FileChannel.open(at, options, attributes));
    }

    @Override
    public AsynchronousFileChannel newAsynchronousFileChannel(
            Path path, Set<? extends OpenOption> options, ExecutorService executor, FileAttribute<?>... attributes)
            throws IOException {
        return (AsynchronousFileChannel) interceptor.run(
                Kind.OPEN, real(path), at -> AsynchronousFileChannel.open(at, options, executor, attributes));
    }

    @Override
    public SeekableByteChannel newByteChannel(
            Path path, Set<? extends OpenOption> options, FileAttribute<?>... attributes) throws IOException {
        return newFileChannel(path, options, attributes);
    }

    @Override
    @SuppressWarnings({"unchecked", "StreamResourceLeak"}) // The caller closes it.
    public DirectoryStream<Path> newDirectoryStream(Path path, DirectoryStream.Filter<? super Path> filter)
            throws IOException {
        return (DirectoryStream<Path>)
                interceptor.run(Kind.LIST, real(path), at -> Files.newDirectoryStream(at, filter));
    }

    @Override
    public void createDirectory(Path path, FileAttribute<?>... attributes) throws IOException {
        interceptor.run(Kind.MKDIR, real(path), at -> Files.createDirectory(at, attributes));
    }

    @Override
    public void delete(Path path) throws IOException {
        interceptor.run(Kind.DELETE, real(path), at -> {
            Files.delete(at);
            return at;
        });
    }

    @Override
    public void move(Path source, Path target, CopyOption... options) throws IOException {
        interceptor.run(Kind.RENAME, real(source), at -> Files.move(at, real(target), options));
    }

    @Override
    public void checkAccess(Path path, AccessMode... modes) throws IOException {
        readAttributes(path, BasicFileAttributes.class);
    }

    @Override
    public <A extends BasicFileAttributes> A readAttributes(Path path, Class<A> type, LinkOption... options)
            throws IOException {
        return type.cast(interceptor.run(Kind.STAT, real(path), at -> Files.readAttributes(at, type, options)));
    }

    @Override
    public <V extends FileAttributeView> V getFileAttributeView(Path path, Class<V> type, LinkOption... options) {
        return Files.getFileAttributeView(real(path), type, options);
    }

    @Override
    public Map<String, Object> readAttributes(Path path, String attributes, LinkOption... options) {
        throw new UnsupportedOperationException();
    }

    @Override
    public void setAttribute(Path path, String attribute, Object value, LinkOption... options) {
        throw new UnsupportedOperationException();
    }

    @Override
    public void copy(Path source, Path target, CopyOption... options) {
        throw new UnsupportedOperationException();
    }

    @Override
    public boolean isSameFile(Path a, Path b) {
        throw new UnsupportedOperationException();
    }

    @Override
    public boolean isHidden(Path path) {
        throw new UnsupportedOperationException();
    }

    @Override
    public FileStore getFileStore(Path path) {
        throw new UnsupportedOperationException();
    }

    @Override
    public String getScheme() {
        return "intercepted";
    }

    @Override
    public FileSystem newFileSystem(URI uri, Map<String, ?> settings) {
        throw new UnsupportedOperationException();
    }

    @Override
    public FileSystem getFileSystem(URI uri) {
        return system;
    }

    @Override
    public Path getPath(URI uri) {
        throw new UnsupportedOperationException();
    }

    private Path wrap(Path real) {
        return (Path) Proxy.newProxyInstance(getClass().getClassLoader(), new Class<?>[] {Path.class}, new Name(real));
    }

    private static Path real(Path path) {
        return Proxy.isProxyClass(path.getClass()) ? ((Name) Proxy.getInvocationHandler(path)).real : path;
    }

    private final class Name implements InvocationHandler {
        private final Path real;

        Name(Path real) {
            this.real = real;
        }

        @Override
        public Object invoke(Object self, Method method, Object[] arguments) throws Throwable {
            if (method.getName().equals("getFileSystem")) {
                return system;
            }
            Object[] unwrapped = Arrays.stream(arguments == null ? new Object[0] : arguments)
                    .map(argument -> argument instanceof Path path ? real(path) : argument)
                    .toArray();
            try {
                Object result = method.invoke(real, unwrapped);
                return result instanceof Path path ? wrap(path) : result;
            } catch (InvocationTargetException e) {
                throw e.getCause();
            }
        }
    }

    private final class View extends FileSystem {
        @Override
        public FileSystemProvider provider() {
            return InterceptedFiles.this;
        }

        @Override
        public void close() {
            throw new UnsupportedOperationException();
        }

        @Override
        public boolean isOpen() {
            return true;
        }

        @Override
        public boolean isReadOnly() {
            return false;
        }

        @Override
        public String getSeparator() {
            return "/";
        }

        @Override
        public Iterable<Path> getRootDirectories() {
            throw new UnsupportedOperationException();
        }

        @Override
        public Iterable<FileStore> getFileStores() {
            throw new UnsupportedOperationException();
        }

        @Override
        public Set<String> supportedFileAttributeViews() {
            return Set.of("basic", "posix");
        }

        @Override
        public Path getPath(String first, String... more) {
            return wrap(Path.of(first, more));
        }

        @Override
        public PathMatcher getPathMatcher(String pattern) {
            return FileSystems.getDefault().getPathMatcher(pattern);
        }

        @Override
        public UserPrincipalLookupService getUserPrincipalLookupService() {
            throw new UnsupportedOperationException();
        }

        @Override
        public WatchService newWatchService() {
            throw new UnsupportedOperationException();
        }
    }
}
