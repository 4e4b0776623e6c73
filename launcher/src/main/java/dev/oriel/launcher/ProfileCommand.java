package dev.oriel.launcher;

import dev.oriel.profile.ProfileFolder;
import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Parameters;

@Command(name = "profile", description = "Sums up what a job with --profile has left, if it was killed or still runs.")
final class ProfileCommand implements Callable<Integer> {
    @Parameters(paramLabel = "FOLDER", description = "The one that was given to --profile.")
    private Path folder = Path.of("");

    @Override
    public Integer call() throws IOException {
        if (!new ProfileFolder(folder).sumUp(System.out, false)) {
            throw new IllegalArgumentException(folder
                    + " holds no rank's part of a profile. A job that ends well sums them up itself, in profile.html");
        }
        return ExitCode.OK;
    }
}
