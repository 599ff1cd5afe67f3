export { Courier, default, EndpointDispatcher, ShardKeeper } from "recado/worker";
