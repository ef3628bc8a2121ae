package oracle;

import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.security.ProtectionDomain;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassVisitor;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;

/**
 * A Java agent that makes YARN's classes read the simulation's time instead of the wall clock. With
 * ORACLE_TIES=ordered it also gives insertion-ordered sets and maps to the preemption classes, the
 * list of nodes, each node's containers and each app's reservations, so that ties follow the order
 * of the config, of the workload and of events.
 */
public final class VirtualClock {
  private static final long EPOCH = 1_700_000_000_000L;
  private static final boolean ORDERED = "ordered".equals(System.getenv("ORACLE_TIES"));

  /** Milliseconds since the simulation began. */
  static volatile long now;

  /** What YARN calls in place of the method of the same name in System. */
  public static long currentTimeMillis() {
    return EPOCH + now;
  }

  /** The JVM calls this before main. */
  public static void premain(String args, Instrumentation jvm) {
    jvm.addTransformer(
        new ClassFileTransformer() {
          @Override
          public byte[] transform(
              ClassLoader loader, String name, Class<?> old, ProtectionDomain domain, byte[] code) {
            boolean readsTime =
                name != null
                    && (name.startsWith("org/apache/hadoop/yarn/server/resourcemanager/")
                        || name.equals("org/apache/hadoop/yarn/util/SystemClock"));
            return readsTime ? redirect(code, ORDERED && breaksTies(name)) : null;
          }
        });
  }

  private static boolean breaksTies(String className) {
    return className.contains("/monitor/capacity/")
        || className.matches(".*/(ClusterNodeTracker|SchedulerApplicationAttempt|.*SchedulerNode)");
  }

  private static byte[] redirect(byte[] code, boolean ordered) {
    ClassWriter out = new ClassWriter(0);
    new ClassReader(code)
        .accept(
            new ClassVisitor(Opcodes.ASM9, out) {
              @Override
              public MethodVisitor visitMethod(
                  int access, String name, String type, String signature, String[] thrown) {
                return new MethodVisitor(
                    Opcodes.ASM9, super.visitMethod(access, name, type, signature, thrown)) {
                  private String linked(String type) {
                    return ordered && type.matches("java/util/Hash(Map|Set)")
                        ? type.replace("Hash", "LinkedHash")
                        : type;
                  }

                  @Override
                  public void visitTypeInsn(int op, String type) {
                    super.visitTypeInsn(op, op == Opcodes.NEW ? linked(type) : type);
                  }

                  @Override
                  public void visitMethodInsn(
                      int op, String owner, String method, String descriptor, boolean onInterface) {
                    if (method.equals("<init>")) {
                      owner = linked(owner);
                    }
                    boolean wallClock =
                        owner.equals("java/lang/System") && method.equals("currentTimeMillis");
                    super.visitMethodInsn(
                        op,
                        wallClock ? "oracle/VirtualClock" : owner,
                        method,
                        descriptor,
                        onInterface);
                  }
                };
              }
            },
            0);
    return out.toByteArray();
  }
}
