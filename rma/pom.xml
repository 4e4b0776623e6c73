<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.oriel</groupId>
    <artifactId>oriel-parent</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>oriel-rma</artifactId>
  <description>The public API, the engine and the shared-memory transport</description>

  <properties>
    <without.javadoc>false</without.javadoc>
    <rma.heap>2g</rma.heap>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.oriel</groupId>
      <artifactId>oriel-ffm-bindings</artifactId>
    </dependency>
    <dependency>
      <groupId>org.agrona</groupId>
      <artifactId>agrona</artifactId>
    </dependency>
    <dependency>
      <groupId>com.tngtech.archunit</groupId>
      <artifactId>archunit</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <configuration>
          <compilerArgs combine.children="append">
            <arg>--add-modules=jdk.incubator.vector</arg>
          </compilerArgs>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <configuration>
          <archive>
            <manifestEntries>
              <!-- The manual has users name this jar as the agent. The JVM loads the class from oriel-tools on the class path. -->
              <Premain-Class>dev.oriel.check.race.Rewriter</Premain-Class>
            </manifestEntries>
          </archive>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <configuration>
          <!-- Simulated ranks are virtual threads, on which the C2 of JDK 25.0.3 can turn a new local object into null. -->
          <argLine>--enable-native-access=ALL-UNNAMED --add-modules=jdk.incubator.vector -XX:-DoEscapeAnalysis -Xmx${rma.heap}</argLine>
          <systemPropertyVariables>
            <!-- Simulated ranks take turns, which is quickest on one carrier thread. -->
            <jdk.virtualThreadScheduler.parallelism>1</jdk.virtualThreadScheduler.parallelism>
          </systemPropertyVariables>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
