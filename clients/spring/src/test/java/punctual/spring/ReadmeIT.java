package punctual.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.contentOf;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.SpringBootVersion;

/** Follows the README as a new user would, against the jar that this build has just installed. */
class ReadmeIT {

    private static final Path BUILT = Path.of(System.getProperty("starter.jar"));
    private static final Path REPOSITORY = Path.of(System.getProperty("starter.repository"));

    private static final String POM = """
            <project xmlns="http://maven.apache.org/POM/4.0.0">
              <modelVersion>4.0.0</modelVersion>
              <parent>
                <groupId>org.springframework.boot</groupId>
                <artifactId>spring-boot-starter-parent</artifactId>
                <version>%s</version>
                <relativePath/>
              </parent>
              <groupId>shop</groupId>
              <artifactId>shop</artifactId>
              <version>1</version>
              <dependencies>
                %s
                <dependency>
                  <groupId>org.springframework.boot</groupId>
                  <artifactId>spring-boot-starter-web</artifactId>
                </dependency>
                <dependency>
                  <groupId>org.springframework.boot</groupId>
                  <artifactId>spring-boot-starter-test</artifactId>
                  <scope>test</scope>
                </dependency>
              </dependencies>
            </project>
            """;

    @TempDir
    Path project;

    @Test
    void theVersionThatTheReadmeNamesIsTheOneInstalled() throws IOException {
        String version = block("xml", "<version>").replaceAll("(?s).*<version>(.*)</version>.*", "$1");
        Path folder = REPOSITORY.resolve("punctual/punctual-spring-boot-starter/" + version);
        assertThat(folder.resolve(BUILT.getFileName())).hasSameBinaryContentAs(BUILT);
    }

    @Test
    void theShopCompilesAndRunsOutsideTheRepository() throws Exception {
        write("pom.xml", POM.formatted(SpringBootVersion.getVersion(), block("xml", "<dependency>")));
        write("src/main/java/shop/Shop.java", block("java", "class Shop "));
        write("src/main/resources/application.properties", block("properties", "punctual.url"));
        write("src/test/java/shop/ShopTest.java", block("java", "class ShopTest "));

        Path log = project.resolve("build.log");
        ProcessBuilder command = new ProcessBuilder(
                Path.of(System.getProperty("maven.home"), "bin", "mvn").toString(), "--batch-mode", "--offline",
                "-Dmaven.repo.local=" + REPOSITORY, "-DargLine=-XX:TieredStopAtLevel=1", "-Dserver.address=127.0.0.1",
                "test");
        command.environment().put("MAVEN_OPTS", "-XX:TieredStopAtLevel=1");
        Process maven = command.directory(project.toFile()).redirectErrorStream(true).redirectOutput(log.toFile())
                .start();
        try {
            assertThat(maven.waitFor(5, TimeUnit.MINUTES)).as("Maven has ended").isTrue();
        } finally {
            maven.descendants().forEach(ProcessHandle::destroy);
            maven.destroy();
        }
        assertThat(contentOf(log.toFile())).contains(
                "The trial of ann has ended", "Writing the nightly report", "Tests run: 1,", "BUILD SUCCESS");
    }

    private static String block(String language, String text) throws IOException {
        return Pattern.compile("(?s)```" + language + "\n(.*?)```").matcher(Files.readString(Path.of("README.md")))
                .results().map(match -> match.group(1)).filter(block -> block.contains(text)).findFirst()
                .orElseThrow(() -> new AssertionError("The README has no " + language + " block with " + text));
    }

    private void write(String file, String text) throws IOException {
        Files.createDirectories(project.resolve(file).getParent());
        Files.writeString(project.resolve(file), text);
    }
}
