export { default, EndpointDispatcher, ShardKeeper } from "recado/worker";
