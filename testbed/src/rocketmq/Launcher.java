import java.io.IOException;
import java.io.PrintStream;
import java.lang.reflect.Field;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.util.List;
import org.apache.rocketmq.broker.BrokerController;
import org.apache.rocketmq.broker.BrokerStartup;
import org.apache.rocketmq.namesrv.NamesrvController;
import org.apache.rocketmq.namesrv.NamesrvStartup;
import org.apache.rocketmq.proxy.ProxyMode;
import org.apache.rocketmq.proxy.ProxyStartup;
import org.apache.rocketmq.proxy.config.ConfigurationManager;
import org.apache.rocketmq.proxy.config.ProxyConfig;
import org.apache.rocketmq.proxy.grpc.GrpcServerBuilder;
import org.apache.rocketmq.proxy.grpc.v2.GrpcMessagingApplication;
import org.apache.rocketmq.proxy.processor.DefaultMessagingProcessor;
import org.apache.rocketmq.proxy.processor.MessagingProcessor;
import org.apache.rocketmq.store.DefaultMessageStore;
import org.apache.rocketmq.store.ha.DefaultHAService;
import org.apache.rocketmq.tools.command.MQAdminStartup;

/**
 * Runs RocketMQ's name server, broker and proxy in one JVM, on the settings in the working folder.
 *
 * <p>RocketMQ has no setting for the address of the broker's replication port or of the proxy's gRPC port. So this
 * class starts the servers in place of their own main classes, and moves those two to loopback before they open.
 */
public final class Launcher {
    private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();

    /** The only argument is the port for {@link #serveAdmin}, which opens last. */
    public static void main(String[] arguments) {
        try {
            NamesrvController nameServer = NamesrvStartup.main0(new String[] {"-c", "namesrv.conf"});
            BrokerController broker = startBroker();
            // A registration can time out on a busy machine, and the broker's own next try is ten seconds away.
            while (nameServer.getRouteInfoManager().getAllClusterInfo().getBrokerAddrTable().isEmpty()) {
                broker.registerBrokerAll(true, false, true);
                Thread.sleep(100);
            }
            startProxy(broker);
            serveAdmin(Integer.parseInt(arguments[0]));
        } catch (Throwable failure) {
            failure.printStackTrace();
            // The servers' threads would keep the JVM alive.
            Runtime.getRuntime().halt(1);
        }
    }

    private static BrokerController startBroker() throws Exception {
        BrokerController broker = BrokerStartup.createBrokerController(new String[] {"-c", "broker.conf"});
        if (!(broker.getMessageStore().getHaService() instanceof LoopbackReplication)) {
            throw new IllegalStateException("the replication port would be open on every interface");
        }
        broker.start();
        return broker;
    }

    /** The broker loads this in place of its own service, since a file in META-INF/service names it. */
    public static final class LoopbackReplication extends DefaultHAService {
        @Override
        public void init(DefaultMessageStore store) throws IOException {
            super.init(store);
            InetSocketAddress address = new InetSocketAddress(LOOPBACK, store.getMessageStoreConfig().getHaListenPort());
            try {
                field(acceptSocketService, "socketAddressListen").set(acceptSocketService, address);
            } catch (ReflectiveOperationException failure) {
                throw new IOException("the replication port cannot be moved to loopback", failure);
            }
        }
    }

    private static void startProxy(BrokerController broker) throws Exception {
        System.setProperty("com.rocketmq.proxy.configPath", "proxy.json");
        ConfigurationManager.initEnv();
        ConfigurationManager.intConfig();
        ProxyConfig config = ConfigurationManager.getProxyConfig();
        MessagingProcessor processor = ProxyMode.isLocalMode(config.getProxyMode())
                ? DefaultMessagingProcessor.createForLocalMode(broker)
                : DefaultMessagingProcessor.createForClusterMode();
        processor.start();
        GrpcMessagingApplication application = GrpcMessagingApplication.create(processor);
        application.start();

        int port = config.getGrpcServerPort();
        GrpcServerBuilder grpc = GrpcServerBuilder.newBuilder(ProxyStartup.createServerExecutor(), port);
        Object netty = field(grpc, "serverBuilder").get(grpc);
        field(netty, "listenAddresses").set(netty, List.of(new InetSocketAddress(LOOPBACK, port)));
        grpc.addService(application).configInterceptor().build().start();
    }

    /**
     * Runs one command of mqadmin for each connection, which spares it the seconds that a new JVM takes. The client
     * sends the arguments with NUL between them, closes its side, and reads what the command prints.
     */
    private static void serveAdmin(int port) throws IOException {
        PrintStream out = System.out;
        PrintStream err = System.err;
        try (ServerSocket listener = new ServerSocket(port, 0, LOOPBACK)) {
            while (true) {
                try (Socket client = listener.accept()) {
                    String command = new String(client.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
                    PrintStream answer = new PrintStream(client.getOutputStream(), true, StandardCharsets.UTF_8);
                    System.setOut(answer);
                    System.setErr(answer);
                    if (!command.isEmpty()) {
                        MqAdmin.run(command.split("\0"));
                    }
                } catch (IOException failure) {
                    failure.printStackTrace(err);
                } finally {
                    System.setOut(out);
                    System.setErr(err);
                }
            }
        }
    }

    /** Some commands work only once, so each run must make its own. */
    private static final class MqAdmin extends MQAdminStartup {
        static void run(String[] arguments) {
            SUB_COMMANDS.clear();
            main(arguments);
        }
    }

    private static Field field(Object owner, String name) throws NoSuchFieldException {
        for (Class<?> type = owner.getClass(); type != null; type = type.getSuperclass()) {
            for (Field field : type.getDeclaredFields()) {
                if (field.getName().equals(name)) {
                    field.setAccessible(true);
                    return field;
                }
            }
        }
        throw new NoSuchFieldException(name + " in " + owner.getClass());
    }
}
