package dev.oriel.launcher;

import dev.oriel.profile.ProfileFolder;
import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Parameters;

@Command(name = "profile", description = "Merges the ranks' profiles of a job that was killed or still runs.")
final class ProfileCommand implements Callable<Integer> {
    @Parameters(paramLabel = "FOLDER", description = "The one that was given to --profile.")
    private Path folder = Path.of("");

    @Override
    public Integer call() throws IOException {
        if (!new ProfileFolder(folder).merge(System.out, false)) {
            throw new IllegalArgumentException(folder
                    + " holds no rank's profile. A job that ends normally merges them itself, into profile.html");
        }
        return ExitCode.OK;
    }
}
