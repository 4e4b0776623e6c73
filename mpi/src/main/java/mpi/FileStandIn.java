package mpi;

import java.lang.classfile.ClassBuilder;
import java.lang.classfile.ClassFile;
import java.lang.constant.ClassDesc;
import java.lang.constant.ConstantDescs;
import java.lang.constant.MethodTypeDesc;
import java.lang.invoke.MethodHandles;

/**
 * Defines the class {@code mpi.File}, whose calls say that MPI-IO is not supported. A compiler must not see that class:
 * it would make {@code File} ambiguous in each program for MPJ Express that also imports {@code java.io.*}.
 */
final class FileStandIn {
    private FileStandIn() {}

    static void define() {
        ClassDesc comm = ClassDesc.of("mpi.Comm");
        ClassDesc info = ClassDesc.of("mpi.Info");
        ClassDesc text = ConstantDescs.CD_String;
        MethodTypeDesc open = MethodTypeDesc.of(ConstantDescs.CD_void, comm, text, ConstantDescs.CD_int);
        MethodTypeDesc delete = MethodTypeDesc.of(ConstantDescs.CD_void, text);
        ClassFile files = ClassFile.of(ClassFile.StackMapsOption.DROP_STACK_MAPS);
        byte[] bytes = files.build(ClassDesc.of("mpi.File"), file -> {
            file.withFlags(ClassFile.ACC_PUBLIC | ClassFile.ACC_FINAL);
            refuse(file, ConstantDescs.INIT_NAME, open, 0);
            refuse(file, ConstantDescs.INIT_NAME, open.insertParameterTypes(3, info), 0);
            refuse(file, "delete", delete, ClassFile.ACC_STATIC);
            refuse(file, "delete", delete.insertParameterTypes(1, info), ClassFile.ACC_STATIC);
        });
        try {
            MethodHandles.lookup().defineClass(bytes);
        } catch (IllegalAccessException | LinkageError _) {
            // The program has brought Open MPI's own class along, and loaded it.
        }
    }

    private static void refuse(ClassBuilder file, String name, MethodTypeDesc type, int flags) {
        MethodTypeDesc making = MethodTypeDesc.of(ClassDesc.of("mpi.MPIException"), ConstantDescs.CD_String);
        file.withMethodBody(
                name,
                type,
                ClassFile.ACC_PUBLIC | flags,
                code -> code.loadConstant("MPI-IO")
                        .invokestatic(ClassDesc.of("mpi.Errors"), "unsupported", making)
                        .athrow());
    }
}
